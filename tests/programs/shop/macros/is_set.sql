{% macro is_set(name) %}
  {{ return(env_var(name, '0') == '1') }}
{% endmacro %}
