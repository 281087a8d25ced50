shop:
  target: prod
  outputs:
    prod: &warehouse
      type: postgres
      host: 127.0.0.1
      port: "{{ env_var('SHOP_PORT') | as_number }}"
      user: shop
      password: ""
      dbname: shop
      schema: analytics
      threads: 2
    dev:
      <<: *warehouse
      schema: scratch
