-- What a loader would have put in the warehouse before dbt runs.
CREATE SCHEMA raw;
CREATE TABLE raw.orders (
    id integer,
    customer_id integer,
    status text,
    amount_cents integer,
    loaded_at timestamptz DEFAULT now()
);
INSERT INTO raw.orders VALUES
    (1, 1, 'paid', 1250),
    (2, 1, 'returned', 400),
    (3, 2, 'paid', 9900),
    (4, 3, 'placed', 700);
