select order_id, customer_id, status, amount
from {{ ref('priced_orders') }}
{% if is_set('SHOP_BREAK_MODEL') %}
where no_such_column > 0
{% endif %}
{% if is_set('SHOP_BREAK_TEST') %}
union all select 1, 1, 'paid', 12.5
{% endif %}
{% if is_set('SHOP_WARN') %}
union all select 5, 2, 'lost', 3.0
{% endif %}
