"""Polling an Airflow that has no OpenLineage provider."""

from typing import Annotated, Any

import strawberry
from msgspec.structs import replace

from model.airflow import DEFAULT_INTERVAL_SECONDS, Credentials, PollEdit
from resolvers import airflow_polls
from schema.catalog_operations import DataSourcePayload
from schema.fields import Info, about, mutation, optional, plain

_SourceId = Annotated[strawberry.ID, about("The data source that is polled.")]


@strawberry.input(description="A user and a password, or else a token. None is ever shown.")
class AirflowCredentialsInput:
    username: str | None = optional("A user who may read DAGs and their runs.")
    password: str | None = optional("The user's.")
    token: str | None = optional("Sent as a bearer token.")


@strawberry.input(description="The whole settings of a poll.")
class AirflowPollInput:
    namespace: str = plain("The OpenLineage namespace of its DAGs, which names the data source.")
    url: str = plain("Airflow's address, without /api/v2. The outbound guard applies.")
    credentials: AirflowCredentialsInput | None = optional("Omitted: kept, if `url` is the same.")
    interval_seconds: int = plain("From 60 to a day.", default=DEFAULT_INTERVAL_SECONDS)
    environment: str | None = optional("Omitted: production.")
    replaces_push: bool = plain(
        "Whether to poll a source that was pushed to in the last 7 days.", default=False
    )

    def as_edit(self) -> PollEdit:
        given = self.credentials
        return replace(PollEdit(**vars(self)), credentials=given and Credentials(**vars(given)))


@strawberry.type
class AirflowPollMutations:
    @mutation(
        DataSourcePayload,
        "Sets up or changes the poll of a namespace and environment, and has it run within "
        "seconds. Pushes to that data source are then refused. Needs ADMIN.",
    )
    @staticmethod
    async def airflow_poll_set(
        info: Info, input: Annotated[AirflowPollInput, about("The settings.")]
    ) -> Any:
        return await airflow_polls.set_poll(info.context, input.as_edit())

    @mutation(
        DataSourcePayload,
        "Polls at once, and waits for the outcome unless another replica is at it. It counts "
        "towards the source's health like any poll. Needs ADMIN.",
    )
    @staticmethod
    async def airflow_poll_now(info: Info, data_source_id: _SourceId) -> Any:
        return await airflow_polls.poll_now(info.context, data_source_id)

    @mutation(
        DataSourcePayload,
        "Stops polling, so that the source may be pushed to. Its DAGs and their alerts stay, and "
        "its own alert closes without claiming a recovery. Needs ADMIN.",
    )
    @staticmethod
    async def airflow_poll_remove(info: Info, data_source_id: _SourceId) -> Any:
        return await airflow_polls.remove(info.context, data_source_id)
