"""dbt: what `tocsin push dbt` sends, and what that shares with the events of dbt-ol."""
