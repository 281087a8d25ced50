"""A task that reports itself, with no provider's help."""

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("scripted"):
    BashOperator(task_id="load", bash_command='tocsin push run load -- cat "$ORDERS_FILE"')
