"""What signing in needs. None of it goes into the log."""

from sqlalchemy import Integer, Table, Text

from persistence.tables.columns import Instant, key, metadata, required

passwords = Table("passwords", metadata, key("user_id"), required("hash", Text))

invitations = Table(
    "invitations",
    metadata,
    key("user_id"),
    required("secret_hash", Text, unique=True),
    required("expires_at", Instant),
)

sign_in_tries = Table(
    "sign_in_tries",
    metadata,
    key("subject", Text),
    required("count", Integer),
    required("began_at", Instant),
)
