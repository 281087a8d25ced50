"""Executes and encodes a subscription's frame once for all who would get the same one.

They share a document, the variables of its selection, what they can see, and the matched events.
Only the cursor differs, and it is put into the encoded text. A frame that read more of its viewer,
or that has errors, is not shared.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import msgspec
from graphql import ExecutionResult

from model.feed import AlertEventBatch
from schema.execution.executor import ShortCutExecutor

# Unguessable, so that no producer's text can pose as it.
_CURSOR_SLOT = secrets.token_hex(16)
_ENCODED_SLOT = _CURSOR_SLOT.encode()


class _Frame(NamedTuple):
    """All that graphql-core asks of the executor of one event."""

    execute_operation: Callable[[bool], Any]


def _filled(rendering: bytes, batch: AlertEventBatch) -> ExecutionResult:
    data: Any = msgspec.Raw(rendering.replace(_ENCODED_SLOT, batch.cursor.encode()))
    return ExecutionResult(data)


class SharingExecutor(ShortCutExecutor):
    def build_per_event_executor(self, payload: Any) -> Any:
        if isinstance(payload, AlertEventBatch):
            return _Frame(partial(self._shared, payload))
        return self._executor_for(payload)

    def _executor_for(self, payload: Any) -> Any:
        executor: Any = super().build_per_event_executor(payload)
        executor.context_value = self.context_value.renewed()
        return executor

    def _shared(self, batch: AlertEventBatch, serially: bool) -> Any:
        key = (self.selection, batch.barred)
        rendering = batch.renderings.get(key)
        if rendering is None:
            rendering = batch.renderings[key] = asyncio.ensure_future(self._render(batch))
        if rendering.done() and (encoded := rendering.result()):
            return _filled(encoded, batch)
        return self._when_rendered(rendering, batch)

    async def _execute(self, batch: AlertEventBatch) -> tuple[ExecutionResult, bool]:
        executor = self._executor_for(batch)
        outcome = executor.execute_operation(False)
        if self.is_awaitable(outcome):
            outcome = await outcome
        return outcome, not (outcome.errors or executor.context_value.is_personal)

    async def _render(self, batch: AlertEventBatch) -> bytes | None:
        outcome, is_sharable = await self._execute(replace(batch, cursor=_CURSOR_SLOT))
        return msgspec.json.encode(outcome.data) if is_sharable else None

    async def _when_rendered(
        self, rendering: Awaitable[bytes | None], batch: AlertEventBatch
    ) -> ExecutionResult:
        # Shielded, so that one subscriber's leaving does not cancel it for the rest.
        encoded = await asyncio.shield(rendering)
        return _filled(encoded, batch) if encoded else (await self._execute(batch))[0]
