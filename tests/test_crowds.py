"""Where an entity has many faults, those that are skipped could not have been the cause."""

from datetime import timedelta
from itertools import takewhile

from hypothesis import given
from hypothesis import strategies as st

from domain.incidents import cause_rules
from domain.incidents.crowds import Crowd
from model.alerts import AlertType
from model.incidents import Fault
from model.severity import Severity
from model.values import START_OF_TIME
from tests.odd import START

TYPES = [AlertType.FAILED_JOB, AlertType.FAILED_DQ_TEST, AlertType.CONTRACT_VIOLATION]
HALF_HOURS = st.integers(0, 12).map(lambda n: timedelta(minutes=30 * n))
TRAITS = st.tuples(
    st.sampled_from([*TYPES, AlertType.QUALITY_DROP]),
    st.sampled_from(Severity),
    HALF_HOURS,
    HALF_HOURS,
)


@given(st.lists(TRAITS, max_size=20), st.sampled_from([START, START_OF_TIME]))
def test_a_crowd_offers_the_same_causes_in_the_same_order(traits, start):
    faults = [
        Fault(n, n, 1, None, kind, str(n), severity, start + seen, *[start + bad] * 3, occasion=1)
        for n, (kind, severity, seen, bad) in enumerate(traits, 1)
    ]
    crowd = Crowd(faults)
    in_order = sorted(filter(cause_rules.is_foldable, faults), key=cause_rules.precedence)

    def possible(candidates, fault):
        return [
            each
            for each in takewhile(fault.__ne__, candidates)
            if not cause_rules.is_same_kind(each, fault) or cause_rules.are_of_one_run(each, fault)
        ]

    for fault in in_order:
        assert possible(crowd.candidates(fault), fault) == possible(in_order, fault)
