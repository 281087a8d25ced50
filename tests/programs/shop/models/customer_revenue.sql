select
    customers.customer_id,
    {% if not is_set('SHOP_DROP_COLUMN') %}
    max(customers.country) as country,
    {% endif %}
    sum(orders.amount) as revenue
from {{ ref('orders') }} as orders
join {{ ref('customers') }} as customers using (customer_id)
where orders.status = 'paid'
group by customers.customer_id
