CREATE TABLE staging.orders (id bigint, customer_id bigint, placed_at timestamptz, state text, total numeric(12, 2));
CREATE TABLE staging.customers (id bigint, company text, email text);
CREATE TABLE staging.ledger (booked_on date, cost_centre text, amount numeric(12, 2));
CREATE TABLE core.sales (order_id bigint PRIMARY KEY, day date NOT NULL, company text, amount numeric(12, 2) NOT NULL);

CREATE VIEW mart.daily_revenue AS
  SELECT day, sum(amount) AS revenue, count(order_id) AS orders FROM core.sales GROUP BY day;
CREATE VIEW mart.customer_value AS
  SELECT company, sum(amount) AS lifetime_value, max(day) AS last_order FROM core.sales GROUP BY company;
CREATE VIEW mart.customer_contacts AS
  SELECT company, email FROM staging.customers;
CREATE VIEW mart.margin AS
  SELECT r.day, r.revenue - sum(l.amount) AS margin
  FROM mart.daily_revenue r JOIN staging.ledger l ON l.booked_on = r.day GROUP BY r.day, r.revenue;
