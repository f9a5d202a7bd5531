CREATE SCHEMA crm;
CREATE SCHEMA sales;
CREATE TYPE sales.state AS ENUM ('new', 'paid');
CREATE TABLE crm.customers (id bigint PRIMARY KEY, email text NOT NULL UNIQUE, referrer bigint REFERENCES crm.customers);
CREATE TABLE sales.orders (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  buyer bigint NOT NULL REFERENCES crm.customers,
  state sales.state NOT NULL DEFAULT 'new',
  total numeric(12,2) CONSTRAINT positive CHECK (total > 0)
);
CREATE INDEX open_orders ON sales.orders (buyer) WHERE state = 'new';
COMMENT ON TABLE crm.customers IS 'Everybody who has an account.';
COMMENT ON COLUMN crm.customers.email IS 'Where receipts go';
CREATE VIEW sales.spending AS
  SELECT c.email, sum(o.total) AS spent FROM sales.orders o JOIN crm.customers c ON c.id = o.buyer GROUP BY c.email;
