CREATE SCHEMA crm;
CREATE SCHEMA sales;
CREATE TABLE crm.customers (id bigint PRIMARY KEY, email text NOT NULL UNIQUE, referrer bigint REFERENCES crm.customers);
CREATE TABLE sales.orders (
  id bigint PRIMARY KEY,
  buyer bigint NOT NULL REFERENCES crm.customers,
  payer bigint REFERENCES crm.customers,
  total numeric(12,2)
);
CREATE TABLE sales.invoices (order_id bigint PRIMARY KEY REFERENCES sales.orders, "sent at" date);
CREATE TABLE sales.lines (order_id bigint REFERENCES sales.orders, n integer, item text, PRIMARY KEY (order_id, n));
CREATE TABLE sales.returns (
  order_id bigint NOT NULL,
  line integer,
  UNIQUE (order_id, line),
  FOREIGN KEY (order_id, line) REFERENCES sales.lines (order_id, n)
);
CREATE VIEW sales.totals AS SELECT buyer, total FROM sales.orders;
