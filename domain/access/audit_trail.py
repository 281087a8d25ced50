"""Reading the audit trail."""

from collections.abc import Sequence

from domain.access.session import Viewer
from model.audit import AuditEntry
from model.paging import BigInteger, Page, PageRequest
from persistence import audit

_AFTER_ALL = 2**63 - 1


async def page_of(viewer: Viewer, words: Sequence[str], request: PageRequest) -> Page[AuditEntry]:
    viewer.require_admin("read the audit trail")
    before = request.start(BigInteger) or _AFTER_ALL
    found = await audit.page(viewer.store.database.readers, words, before, request.limit)
    return Page(request, found, lambda entry: entry.id)
