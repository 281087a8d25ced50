"""The daily roll-ups, and what has been counted into them."""

from sqlalchemy import ARRAY, BigInteger, Boolean, Column, Date, Index, Integer, Table, text

from persistence.tables.columns import Ids, Instant, key, metadata, required

roll_up = Table(
    "roll_up",
    metadata,
    key(),
    required("position", BigInteger),
    Column("complete_at", Instant),
)

day_roll_ups = Table(
    "day_roll_ups",
    metadata,
    key("day", Date),
    key("entity_id"),
    key("test_id"),
    required("alert_count", Integer),
    required("incident_count", Integer),
    required("message_count", Integer),
    required("told_count", Integer),
    required("acknowledge_seconds", ARRAY(Integer)),
    required("resolve_seconds", ARRAY(Integer)),
)

counted_incidents = Table(
    "counted_incidents",
    metadata,
    key("id", BigInteger),
    required("position", BigInteger),
    required("is_shared", Boolean),
    required("first_day", Date),
    required("last_day", Date),
    required("entity_ids", Ids),
    required("test_ids", Ids),
    required("days", ARRAY(Date)),
    required("are_open", ARRAY(Boolean)),
    required("starts", ARRAY(BigInteger)),
    required("acknowledgements", ARRAY(BigInteger)),
    required("resolutions", ARRAY(BigInteger)),
    required("is_aged", Boolean),
    Index("counted_incidents_shared", "last_day", postgresql_where=text("is_shared")),
)

counted_messages = Table(
    "counted_messages",
    metadata,
    key("id", BigInteger),
    required("is_shared", Boolean),
    required("day", Date),
    required("finished_at", Instant),
    required("entity_ids", Ids),
    required("test_ids", Ids),
    required("told_counts", ARRAY(Integer)),
    Index("counted_messages_by_day", "is_shared", "day"),
)
