from typing import Annotated, Any

import strawberry

from resolvers import environments
from schema.common import Payload
from schema.fields import Info, about, computed, mutation, plain, result


@strawberry.type(description="Where jobs run. Each has its own jobs, tests and alerts.")
class Environment:
    name: str = plain("In lower case.")
    is_paused: bool = plain("Whether its alerts are only listed, and nobody is told.")


@strawberry.type(description="The outcome of pausing or resuming an environment.")
class EnvironmentPayload(Payload):
    environment: Environment | None = result("As it is now. Null if refused.")


@strawberry.type
class EnvironmentQueries:
    environments: list[Environment] = computed(
        environments.known, "Production, then by name those that have reported or are paused."
    )


_Name = Annotated[str, about("The environment, which need not have reported yet.")]


@strawberry.type
class EnvironmentMutations:
    @mutation(EnvironmentPayload, "Stops telling anyone of its events. Needs ADMIN.")
    @staticmethod
    async def environment_pause(info: Info, name: _Name) -> Any:
        return await environments.pause(info.context, name, True)

    @mutation(EnvironmentPayload, "Has its events told from now on. Needs ADMIN.")
    @staticmethod
    async def environment_resume(info: Info, name: _Name) -> Any:
        return await environments.pause(info.context, name, False)
