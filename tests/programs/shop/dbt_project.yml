# Environment variables break the project on purpose when set to 1:
#   SHOP_BREAK_MODEL   the model `orders` cannot be built
#   SHOP_BREAK_TEST    `orders` repeats a row, so `unique_orders_order_id` fails
#   SHOP_WARN          an order has an unknown status, so a test of severity `warn` warns
#   SHOP_DROP_COLUMN   `customer_revenue` loses its column `country`
#   SHOP_STALE         the source `raw.orders` is three days old
name: shop
version: "1.0.0"
config-version: 2
profile: shop

flags:
  send_anonymous_usage_stats: false

models:
  shop:
    +materialized: table
