"""An incident's rerun plan, as far as a viewer may see."""

from collections.abc import Sequence

from domain.access.visibility import Sight
from domain.alerts.wording import short_name
from domain.impact.budget import Budget
from domain.impact.members import faults_of_incidents
from domain.impact.reruns import reruns_after
from domain.impact.spell_rules import JOB_TYPES
from domain.incidents.explanations import HIDDEN
from model.impact import Rerun, RerunReason
from model.incidents import Incident
from model.paging import Page, PageRequest, page_by_name
from model.severity import Severity
from model.values import Value

_EXPLANATIONS = {
    RerunReason.FAILED: "It failed, and has not succeeded since.",
    RerunReason.OVERDUE: "It is overdue.",
    RerunReason.WROTE_BAD_DATA: "What it last wrote to {dataset} failed a test.",
    RerunReason.RAN_ON_BAD_INPUT: "It ran while {dataset} was bad or stale.",
}


class RerunPlan(Value, frozen=True):
    reruns: list[Rerun]

    @property
    def total_count(self) -> int:
        return len(self.reruns)

    @property
    def step_count(self) -> int:
        return max((each.step for each in self.reruns), default=0)


async def of_incidents(
    sight: Sight, incidents: Sequence[Incident], budget: Budget
) -> list[RerunPlan]:
    """Hidden and halted faults count too. A mere warning about data does not."""
    groups = [
        [fault for fault in faults if fault.type in JOB_TYPES or fault.severity != Severity.WARN]
        for faults in await faults_of_incidents(sight.store, incidents)
    ]
    found = await reruns_after(sight.store, groups, budget, sight.hidden.ids)
    return [RerunPlan(reruns) for reruns in found]


def page(sight: Sight, plan: RerunPlan, request: PageRequest) -> Page[Rerun]:
    entities = sight.store.mirror.records.entities

    def place(rerun: Rerun) -> tuple[str, int]:
        return f"{rerun.step:010} {entities[rerun.job_id].name.casefold()}", rerun.job_id

    return page_by_name(plan.reruns, request, place)


def explanation(sight: Sight, rerun: Rerun) -> str:
    dataset = sight.only(sight.store.mirror.records.entities.get(rerun.dataset_id))
    unnamed = "its output" if rerun.reason is RerunReason.WROTE_BAD_DATA else HIDDEN
    return _EXPLANATIONS[rerun.reason].format(dataset=short_name(dataset) if dataset else unnamed)
