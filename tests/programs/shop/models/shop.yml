# Tests are written in the older way, since odd-dbt runs this project on dbt 1.7.
version: 2

groups:
  - name: finance
    owner:
      name: Finance
      email: finance@example.com

sources:
  - name: raw
    tables:
      - name: orders
        loaded_at_field: "loaded_at - interval '{{ 3 if env_var('SHOP_STALE', '0') == '1' else 0 }} days'"
        freshness:
          warn_after: {count: 12, period: hour}
          error_after: {count: 1, period: day}
        columns:
          - name: id
            tests: [not_null]

models:
  - name: stg_orders
    config:
      tags: [staging]

  - name: orders
    description: One row for each order.
    config:
      tags: [core, daily]
      meta:
        owner: data-platform
    # `amount` is left undocumented, so that the manifest lists fewer columns than the catalog.
    columns:
      - name: order_id
        description: The shop's number for the order.
        tests: [unique, not_null]
      - name: customer_id
        tests:
          - relationships:
              to: ref('customers')
              field: customer_id
      - name: status
        tests:
          - accepted_values:
              values: [placed, paid, returned]
              config:
                severity: warn

  - name: customer_revenue
    config:
      group: finance
      tags: [daily]
    columns:
      - name: customer_id
        tests: [unique]

unit_tests:
  - name: only_paid_orders_count
    model: customer_revenue
    given:
      - input: ref('orders')
        rows:
          - {customer_id: 1, status: paid, amount: 10}
          - {customer_id: 1, status: returned, amount: 5}
      - input: ref('customers')
        rows:
          - {customer_id: 1}
    expect:
      rows:
        - {customer_id: 1, revenue: 10}

exposures:
  - name: revenue_dashboard
    type: dashboard
    maturity: high
    url: https://bi.example.com/revenue
    owner:
      name: Sales
      email: sales@example.com
    depends_on:
      - ref('customer_revenue')
