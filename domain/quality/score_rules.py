"""What a quality score is, and whom a drop concerns. Pure rules."""

from collections.abc import Iterable, Mapping

from domain.catalog.relations import Relations
from model.catalog import Entity, EntityKind
from model.environments import environment_of
from model.quality import CheckState, QualityDrop
from model.recipients import Recipient, RecipientScope

Credits = dict[int, float | None]


def checks_of(relations: Relations, entity: Entity) -> list[int]:
    """A member that is still a placeholder is known only by its runs, and is taken for a test."""
    is_rule = entity.kind is EntityKind.BUSINESS_RULE
    found = relations.members_of(entity) if is_rule else relations.tests_of(entity)
    tests = (each for each in found if each.kind in (EntityKind.TEST, EntityKind.UNKNOWN))
    # A laptop's run of a test says nothing of the data's quality.
    return [each.id for each in tests if environment_of(each.oddrn) is None]


def credits_of(
    entity: Entity, check_ids: Iterable[int], states: Mapping[int, CheckState]
) -> Credits:
    """A dataset's checks may count in part. A business rule's pass or do not."""

    def credit(state: CheckState) -> float:
        percent = state.measurement.pass_percent if state.measurement else None
        if percent is None or entity.kind is EntityKind.BUSINESS_RULE:
            return float(not state.is_failing)
        return percent / 100

    return {each: credit(states[each]) if each in states else None for each in check_ids}


def score_of(entity: Entity, credits: Credits) -> float | None:
    """In percent. A check that has never run counts against it, for a rule once any has."""
    earned = [each for each in credits.values() if each is not None]
    if not (earned if entity.kind is EntityKind.BUSINESS_RULE else credits):
        return None
    return round(100 * sum(earned) / len(credits), 2)


def is_explained(failing: Iterable[CheckState], before: Credits, after: Credits) -> bool:
    """Whether a check that fails has lost ground, or was just added. Its own alert says so."""

    def earlier(test_id: int) -> float:
        credit = before.get(test_id)
        return 1 if credit is None else credit

    return any((after[each.test_id] or 0) < earlier(each.test_id) for each in failing)


def fell_from(row: Recipient, drop: QualityDrop) -> float | None:
    """The recipient's starting point, if the score is now below it."""
    is_first = row.quality_since_position >= drop.previous_position
    start = row.starting_score if is_first else drop.previous_score
    is_fall = RecipientScope.QUALITY in row.scopes and start is not None and start > drop.score
    return start if is_fall else None


def reaches_minimum(row: Recipient, drop: QualityDrop) -> bool:
    start = fell_from(row, drop)
    return start is not None and round(start - drop.score, 2) >= (row.minimum_drop or 0)
