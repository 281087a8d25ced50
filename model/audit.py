"""The audit trail. It holds text only, so an entry reads the same whatever changes later."""

from datetime import datetime

from model.values import Value


class FieldChange(Value, frozen=True):
    name: str
    before: str | None
    after: str | None


class RecordChange(Value, frozen=True):
    subject: str
    is_new: bool
    fields: tuple[FieldChange, ...]


class AuditEntry(Value, frozen=True):
    at: datetime
    action: str
    # None for what was done on the server itself.
    user_name: str | None
    token_name: str | None
    subjects: tuple[str, ...]
    changes: tuple[RecordChange, ...]
    change_count: int
    # Given when it is stored.
    id: int = 0
