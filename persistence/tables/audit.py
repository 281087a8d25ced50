"""The audit trail, and the check of the secret key. Neither goes into the log."""

from sqlalchemy import ARRAY, JSON, BigInteger, Column, Index, Integer, Table, Text

from persistence.tables.columns import Instant, key, metadata, required

audit_entries = Table(
    "audit_entries",
    metadata,
    key("id", BigInteger),
    required("at", Instant),
    required("action", Text),
    Column("user_name", Text),
    Column("token_name", Text),
    required("subjects", ARRAY(Text)),
    required("changes", JSON),
    required("change_count", Integer),
    required("search_text", Text),
    Index("audit_entries_by_age", "at"),
)

key_check = Table("key_check", metadata, key(), required("sealed", Text))
