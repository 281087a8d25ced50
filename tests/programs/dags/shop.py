"""dbt in a task, reported in each of the two ways. SHOP_DIR and SHOP_PATH say where it is."""

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

IN_SHOP = 'cd "$SHOP_DIR"; export PATH="$SHOP_PATH" {{ dag_run.conf.get("switch", "") }}; '

with DAG("shop_pushed"):
    BashOperator(
        task_id="build",
        bash_command=IN_SHOP + "dbt build; failed=$?; tocsin push dbt; exit $failed",
    )

with DAG("shop_wrapped"):
    BashOperator(
        task_id="build",
        bash_command=IN_SHOP + "dbt-ol build",
        env={
            "OPENLINEAGE_PARENT_ID": (
                "{{ macros.OpenLineageProviderPlugin.lineage_parent_id(task_instance) }}"
            )
        },
        append_env=True,
    )
