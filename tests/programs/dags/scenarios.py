"""A DAG for each way in which a task can end. None runs until it is triggered or backfilled."""

from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Asset, task
from airflow.sdk.exceptions import AirflowSkipException

SOON = timedelta(seconds=2)
OWNED = {"owner": "data-platform"}
RAW_ORDERS = Asset("file://localhost/shop/raw_orders.csv")
ORDERS = Asset("file://localhost/shop/orders.csv")


@task
def work(dag_run=None, ti=None):
    """Does what the run's `outcome` says: "fail", "fail once", "skip" or, by default, pass."""
    outcome = dag_run.conf.get("outcome")
    if outcome == "skip":
        raise AirflowSkipException("Nothing to load")
    if outcome == "fail" or (outcome == "fail once" and ti.try_number == 1):
        raise RuntimeError("The orders file is missing")


@task
def fail(tries=None, ti=None):
    """On these tries, or on all."""
    if tries is None or ti.try_number in tries:
        raise RuntimeError(f"The warehouse refused try {ti.try_number}")


@task.branch
def choose(dag_run=None):
    return dag_run.conf.get("branch", "left")


@task
def load_part(part, dag_run=None, ti=None):
    if part == dag_run.conf.get("failing", 1) and ti.try_number <= 2:
        raise RuntimeError(f"Part {part} is corrupt")


with DAG("plain", default_args=OWNED, tags=["shop"]):
    load = work.override(task_id="load", inlets=[RAW_ORDERS], outlets=[ORDERS])()
    load >> BashOperator(task_id="publish", bash_command="true", inlets=[ORDERS])

with DAG("recovers_on_retry", default_args=OWNED):
    fail.override(task_id="load", retries=2, retry_delay=SOON)(tries=[1, 3])

with DAG("fails_every_try", default_args=OWNED):
    load = fail.override(
        task_id="load",
        retries=2,
        retry_delay=SOON,
        retry_exponential_backoff=2,
        max_retry_delay=2 * SOON,
    )()
    load >> work.override(task_id="publish")()

with DAG("branches", default_args=OWNED):
    choose() >> [work.override(task_id="left")(), work.override(task_id="right")()]

with DAG("mapped", default_args=OWNED):
    load_part.override(retries=1, retry_delay=SOON).expand(part=[0, 1, 2])

# The schedule has ended, so only a backfill makes runs.
with DAG(
    "daily",
    default_args=OWNED,
    schedule="@daily",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    end_date=datetime(2025, 1, 3, tzinfo=UTC),
):
    work.override(task_id="load")()

with DAG("ends_before_retry", default_args=OWNED, dagrun_timeout=timedelta(seconds=20)):
    fail.override(task_id="load", retries=1, retry_delay=timedelta(hours=1))()

with DAG("waits_to_retry", default_args=OWNED):
    fail.override(task_id="load", retries=1, retry_delay=timedelta(hours=1))(tries=[1])
