from datetime import datetime
from typing import Annotated, Any

import strawberry

from resolvers import restoration
from schema.common import Payload
from schema.fields import Info, about, computed, mutation, plain, result


@strawberry.type(description="A restore from a backup, since which nothing has been sent.")
class Restoration:
    restored_at: datetime = plain("When the restore ran.")
    waiting_count: int | None = computed(
        restoration.waiting_count, "Deliveries that wait to be sent. Null to all but admins."
    )


@strawberry.type
class RestorationQueries:
    restoration: Restoration | None = computed(
        restoration.current, "While this is not null, Tocsin sends nothing. See `sendingResume`."
    )


@strawberry.type(description="The outcome of resuming after a restore.")
class SendingResumePayload(Payload):
    discarded_count: int | None = result("How many deliveries were discarded. Null if refused.")


@strawberry.type
class RestorationMutations:
    @mutation(SendingResumePayload, "Lets a restored Tocsin send again. Needs ADMIN.")
    @staticmethod
    async def sending_resume(
        info: Info,
        discard_waiting: Annotated[
            bool,
            about(
                "Mark what waits as WITHDRAWN instead of sending it. Endings are sent either way."
            ),
        ] = False,
    ) -> Any:
        return await restoration.resume(info.context, discard_waiting)
