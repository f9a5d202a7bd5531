package demo

import (
	"context"
	"strings"

	"github.com/stocktake/stocktake/catalog"
)

// define makes the tags, terms and property that curate uses.
func (m maker) define(ctx context.Context) error {
	c := m.Catalog()
	for _, tag := range []catalog.Tag{
		{Name: "pii", Description: "Personal data. Whatever is derived from it has the tag too.", Spread: true},
		{Name: "certified", Description: "Checked against the books each month."},
		{Name: "core", Description: "The business stops without it."},
		{Name: "finance", Description: "Feeds the accounts."},
	} {
		if _, err := c.SetTag(ctx, tag); err != nil {
			return err
		}
	}
	for _, term := range []catalog.GlossaryTerm{
		{
			Name: "Revenue", Synonyms: []string{"turnover"}, Owners: []string{"finance-team"},
			Definition: "The value of the orders that were not cancelled, in euros and before tax.",
		},
		{Name: "Margin", Owners: []string{"finance-team"}, Definition: "Revenue less the costs of the same day."},
		{Name: "Customer", Owners: []string{"sales-team"}, Definition: "A company that has an account in the shop."},
	} {
		if _, err := c.SetTerm(ctx, term); err != nil {
			return err
		}
	}
	_, err := c.SetProperty(ctx, catalog.Property{
		Name: "freshness", Type: catalog.TypeChoice, Choices: []string{"live", "daily", "monthly"},
		Description: "How often its data is brought up to date.",
	})
	return err
}

// A note is what people wrote about an asset. Its lists have spaces between their items.
type note struct{ key, description, tags, owners, terms, freshness string }

var notes = []note{
	{key: "shop", description: "Where customers place their orders.", owners: "shop-team"},
	{
		key: "shop.main.customers", description: "Every company that has an account in the shop.",
		owners: "shop-team", terms: "Customer", freshness: "live",
	},
	{key: "shop.main.customers.company", description: "The name that it trades under."},
	{key: "shop.main.customers.email", description: "Where order confirmations go.", tags: "pii"},
	{key: "shop.main.customers.phone", description: "For the carrier, on the day of delivery.", tags: "pii"},
	{
		key: "shop.main.orders", description: "One row for each order, from the moment that it is placed.",
		tags: "core", owners: "shop-team", freshness: "live",
	},
	{key: "shop.main.orders.placed_at", description: "When the customer confirmed it, in UTC."},
	{key: "shop.main.orders.state", description: "One of `open`, `sent` and `cancelled`."},
	{key: "shop.main.orders.total", description: "The sum of its lines, in euros and before tax."},
	{key: "shop.main.order_lines", description: "One row for each product in an order."},
	{key: "shop.main.products", description: "What the shop sells, at today's prices."},
	{key: "shop.main.shipments", description: "Parcels that have left the building.", owners: "logistics"},
	{key: "shop.main.coupons", description: "Discount codes."},

	{key: "erp.FIN", description: "The books.", owners: "finance-team"},
	{key: "erp.FIN.GL.LEDGER", description: "Every booking, by day and cost centre.", tags: "finance"},

	{key: "warehouse", description: "Copies of the shop and the books, joined for reports.", owners: "data-platform"},
	{key: "warehouse.dw.staging", description: "Last night's copies, as they came. Not for reports."},
	{
		key: "warehouse.dw.core.sales",
		description: "The agreed figures: one row for each order that was **not cancelled**.\n\n" +
			"- It is loaded each night from `staging.orders`.\n" +
			"- A refund is booked in the ledger, and changes nothing here.",
		tags: "certified finance", owners: "data-platform", terms: "Revenue", freshness: "daily",
	},
	{key: "warehouse.dw.core.sales.order_id", description: "The order's number in the shop."},
	{key: "warehouse.dw.core.sales.day", description: "The day on which it was placed."},
	{key: "warehouse.dw.core.sales.amount", description: "In euros, before tax.", terms: "Revenue"},
	{key: "warehouse.dw.mart", description: "What reports may read.", owners: "analytics"},
	{key: "warehouse.dw.mart.daily_revenue", description: "Sales by day.", tags: "certified", freshness: "daily"},
	{key: "warehouse.dw.mart.daily_revenue.revenue", description: "The day's sales, in euros.", terms: "Revenue"},
	{key: "warehouse.dw.mart.margin", description: "What is left of each day's revenue.", terms: "Margin"},
	{key: "warehouse.dw.mart.customer_value", description: "All that each customer has bought.", terms: "Customer"},
	{key: "warehouse.dw.mart.customer_contacts", description: "How to reach each customer.", terms: "Customer"},

	{key: "reports.Finance.Monthly close", tags: "certified finance", terms: "Revenue Margin", freshness: "monthly"},
	{key: "reports.Sales.Top customers", terms: "Customer", freshness: "daily"},
}

func (m maker) curate(ctx context.Context) error {
	adding := func(items string) catalog.ListEdit { return catalog.ListEdit{Add: strings.Fields(items)} }
	for _, n := range notes {
		edit := catalog.Annotation{
			Description: &n.description, Tags: adding(n.tags), Owners: adding(n.owners), Terms: adding(n.terms),
		}
		if n.freshness != "" {
			edit.Properties = catalog.Properties{"freshness": catalog.TextValue(n.freshness)}
		}
		if _, err := m.Catalog().Annotate(ctx, strings.Split(n.key, "."), edit); err != nil {
			return err
		}
	}
	return nil
}
