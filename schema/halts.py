from datetime import datetime, timedelta
from typing import Annotated, Any

import strawberry

from model import halts as model
from model.alerts import AlertType
from model.halts import HaltDuration
from resolvers import halts
from schema.access import User
from schema.common import CountedConnection, EntityRef, Node, Payload
from schema.fields import Info, about, computed, describes, mutation, optional, paged, plain, result
from schema.groupings import DataSource, Tag


@describes(model.Halt, "No new alerts or occurrences of one type on one entity, for a time.")
class Halt:
    type: AlertType = plain("What is held. On a test, it is held on all the test's datasets.")
    ends_at: datetime = plain("When what still fails opens. Alerts can resolve before then.")
    entity: EntityRef = computed(halts.entity_of_halt, "Where it is held.")
    set_at: datetime = plain("When it was set.")
    set_by: User = computed(halts.set_by, "Who set it.")


@strawberry.type(description="An entity's own halts. Maintenance windows are apart from these.")
class HaltConfig:
    id: strawberry.ID = computed(halts.config_id, "Unique among halt configurations.")
    version: int = plain("Pass as `expectedVersion` to change them.")
    halts: list[Halt] = computed(halts.halts, "The halts in force now.")


@describes(
    model.MaintenanceWindow,
    "A halt over a data source, a tag, or an entity and all downstream of it. It holds nothing "
    "that is hidden from whoever set it.",
)
class MaintenanceWindow(Node):
    data_source: DataSource | None = computed(halts.window_source, "Null unless it is over one.")
    tag: Tag | None = computed(halts.window_tag, "Null unless it is over one.")
    downstream_of: EntityRef | None = computed(halts.window_root, "Null unless it is below one.")
    types: list[AlertType] = plain("What is held.")
    starts_at: datetime = plain("When it begins to hold.")
    ends_at: datetime = plain("When what still fails opens. Alerts can resolve before then.")
    is_in_force: bool = computed(halts.is_window_in_force, "Whether it holds now.")
    reason: str = plain("Why it was set.")
    set_at: datetime = plain("When it was set.")
    set_by: User = computed(halts.set_by, "Who set it.")


HaltInForce = Annotated[
    Halt | MaintenanceWindow,
    strawberry.union("HaltInForce", description="Anything that holds alerts back."),
]


@strawberry.type
class HaltQueries:
    halts_in_force: CountedConnection[HaltInForce] = paged(
        halts.in_force, "Every halt and maintenance window that holds now, soonest end first."
    )
    maintenance_windows: CountedConnection[MaintenanceWindow] = paged(
        halts.windows, "The windows in force or yet to begin, soonest end first."
    )


def _given(choice: strawberry.Maybe[Any]) -> Any:
    return choice.value if choice else None


@strawberry.input(one_of=True, description="When a halt ends.")
class HaltEndInput:
    duration: strawberry.Maybe[HaltDuration] = plain("Counted from its start.")
    hours: strawberry.Maybe[int] = plain("Counted from its start.")
    ends_at: strawberry.Maybe[datetime] = plain("A time in the future.")

    def end(self) -> Any:
        if self.hours:
            return timedelta(hours=self.hours.value)
        return self.duration.value.value if self.duration else _given(self.ends_at)


@strawberry.input(description="A halt to set.")
class HaltInput:
    type: AlertType = plain("What to hold.")
    until: HaltEndInput = plain("For how long.")


@strawberry.input(description="Types that are not listed stay as they are.")
class HaltConfigUpdateInput:
    expected_version: int = plain("The version that the caller read. Another is STALE_VERSION.")
    halts: list[HaltInput] | None = optional("Halts to set or replace.")
    clear: list[AlertType] | None = optional("Halts to end now. What still fails opens.")


@strawberry.input(one_of=True, description="What a maintenance window covers, as it is then.")
class MaintenanceTargetInput:
    data_source_id: strawberry.Maybe[strawberry.ID] = plain("The entities of this data source.")
    tag_id: strawberry.Maybe[strawberry.ID] = plain("The entities with this tag.")
    downstream_of_entity_id: strawberry.Maybe[strawberry.ID] = plain(
        "This entity and all that lies downstream of it."
    )


@strawberry.input(description="A maintenance window to set.")
class MaintenanceWindowCreateInput:
    target: MaintenanceTargetInput = plain("What it covers.")
    until: HaltEndInput = plain("When it ends.")
    reason: str = plain("Why, for those who wonder at the silence.")
    starts_at: datetime | None = optional("Omitted: now.")
    types: list[AlertType] | None = optional("What to hold. Omitted: every type. Empty: INVALID.")


@strawberry.type(description="The outcome of changing an entity's halts.")
class HaltConfigPayload(Payload):
    entity: EntityRef | None = result("Null if refused.", halts.entity_of_config)
    halt_config: HaltConfig | None = result("The halts as they are now. Null if refused.")


@strawberry.type(description="The outcome of changing a maintenance window.")
class MaintenanceWindowPayload(Payload):
    maintenance_window: MaintenanceWindow | None = result("As it is now. Null if refused.")


@strawberry.type
class HaltMutations:
    @mutation(HaltConfigPayload, "Sets and clears an entity's halts. A VIEWER must own it.")
    @staticmethod
    async def halt_config_update(
        info: Info,
        entity_id: Annotated[strawberry.ID, about("The entity, which may be a test.")],
        input: Annotated[HaltConfigUpdateInput, about("What to change.")],
    ) -> Any:
        new_halts = [(halt.type, halt.until.end()) for halt in input.halts or ()]
        return await halts.update(
            info.context, entity_id, input.expected_version, new_halts, input.clear or ()
        )

    @mutation(MaintenanceWindowPayload, "Sets a maintenance window. Needs EDITOR.")
    @staticmethod
    async def maintenance_window_create(
        info: Info, input: Annotated[MaintenanceWindowCreateInput, about("The window.")]
    ) -> Any:
        over = input.target
        target = halts.window_target(
            _given(over.data_source_id), _given(over.tag_id), _given(over.downstream_of_entity_id)
        )
        return await halts.create_window(
            info.context, target, input.types, input.starts_at, input.until.end(), input.reason
        )

    @mutation(
        MaintenanceWindowPayload,
        "Ends a window now, or cancels one that has not begun. What still fails opens. "
        "Needs EDITOR.",
    )
    @staticmethod
    async def maintenance_window_end(
        info: Info, id: Annotated[strawberry.ID, about("The window.")]
    ) -> Any:
        return await halts.end_window(info.context, id)
