"""Old faults are kept packed, which nothing that reads them may notice."""

from datetime import timedelta

from msgspec.structs import replace

from domain.incidents.faults import Faults
from model.alerts import AlertType
from model.incidents import Fault, FoldReason
from model.severity import Severity
from tests.odd import START

DAY = timedelta(days=1)


def fault(number, at, **rest):
    whose = (7, None, AlertType.FAILED_JOB, "", Severity.FAIL)
    return replace(Fault(number, number, *whose, at, at, at, at), **rest)


def test_a_fault_is_the_same_at_every_age_until_it_is_forgotten():
    old = fault(1, START - 9 * DAY, good_at=START - 10 * DAY, environment="dev")
    young = fault(2, START, cause_id=1, incident_id=1, reason=FoldReason.UPSTREAM, distance=2)
    faults = Faults()
    faults.apply([old, young], START)
    for days in (0, 3):
        faults.apply([], START + days * DAY)
        assert faults.on(7) == faults.in_incident(1) == [old, young]
        assert (faults.following(1), list(faults.above(young))) == ([young], [old])

    draft = Faults(faults)
    apart = draft.put(replace(young, cause_id=None, incident_id=2))
    assert (draft.in_incident(1), draft.get(2), faults.get(2)) == ([old], apart, young)

    ended = replace(old, ended_at=START + 3 * DAY)
    faults.apply([apart, ended], START + 3 * DAY)
    assert (faults.on(7), faults.following(1)) == ([ended, apart], [])
    faults.apply([], START + 6 * DAY)
    assert (faults.on(7), faults.get(1)) == ([apart], None)


async def test_a_merge_takes_along_an_alert_that_memory_has_forgotten(estate):
    await estate.fail("extract", "clean", "other")
    await estate.succeed("clean")
    await estate.settle(days=3)
    await estate.fail("export")
    faults = estate.server.service.store.mirror.faults
    assert sum(len(faults.on(each)) for each in faults.entities_since(START.date())) == 3
    merged = await estate.merge("other", "extract")
    assert (merged["alertCount"], await estate.incident_id("clean")) == (4, merged["id"])
