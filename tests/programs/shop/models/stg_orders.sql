{{ config(materialized='view') }}

select id as order_id, customer_id, status, amount_cents
from {{ source('raw', 'orders') }}
