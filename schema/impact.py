from datetime import datetime

import strawberry

from model.impact import RerunReason
from resolvers import impact
from schema.common import Connection, CountedConnection, EntityRef
from schema.fields import computed, expose_enum, paged, plain
from schema.groupings import DataSource, Owner

expose_enum(
    RerunReason,
    "Why a job has to run again.",
    FAILED="It failed, and has not succeeded since.",
    OVERDUE="It should have run, and has not.",
    WROTE_BAD_DATA="A test failed on what it last wrote.",
    RAN_ON_BAD_INPUT="It ran on bad or stale input, and has not succeeded on good input since.",
)


@strawberry.type(description="An entity within a blast radius.")
class AffectedEntity:
    entity: EntityRef = plain("The entity.")
    distance: int = plain("Hops of lineage from the origin, jobs included and hidden ones not.")
    owners: list[Owner] = computed(impact.owners_of_affected, "Who answers for it.")


@strawberry.type(description="What lies downstream by lineage as it is now, less what is hidden.")
class BlastRadius:
    total_count: int = plain("How many entities it holds.")
    dashboard_count: int = plain("How many of those are dashboards.")
    entities: Connection[AffectedEntity] = paged(
        impact.affected, "Dashboards first, then the rest; each by distance, then by name."
    )
    owners: CountedConnection[Owner] = paged(
        impact.affected_owners, "The distinct owners of all of its entities, by name."
    )
    is_narrowed: bool = plain("Whether column lineage ruled out anything downstream.")
    unhealthy_sources: list[DataSource] = plain(
        "Its sources that are not reporting, so that it may be incomplete."
    )


@strawberry.type(description="A job that has to run again.")
class Rerun:
    job: EntityRef = computed(impact.job_of_rerun, "The job.")
    step: int = plain("From 1. Jobs of one step can run in parallel, after the steps before.")
    reason: RerunReason = plain("Why.")
    explanation: str = computed(impact.explanation, "One plain sentence.")
    is_ready: bool = plain("False while the incident keeps an input bad: a rerun would not count.")
    last_ran_at: datetime | None = computed(impact.last_ran_at, "Null if it has never finished.")


@strawberry.type(description="What is left to rerun after an incident, less what is hidden.")
class RerunPlan:
    total_count: int = plain("How many jobs are left.")
    step_count: int = plain("How many steps they take.")
    reruns: Connection[Rerun] = paged(impact.reruns, "By step, then by name.")
