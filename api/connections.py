"""uvicorn's HTTP protocol, with the limits on a connection that it lacks."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 128 * 2**10
ARRIVAL_SECONDS = 120.0
_DISCARD_PAUSE_SECONDS = 0.002


class LimitedHttp(HttpToolsProtocol):
    # 0 between requests, and None while a body is being read.
    _head_bytes: int | None = 0
    _too_late: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_the_rest()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        """Headers that end within this data pass, so their limit is exact only to one read."""
        if self._head_bytes is not None:
            self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes == 0 or self.transport.is_closing():
            return
        self._await_the_rest()
        if self._head_bytes is None:
            if self.cycle and self.cycle.response_complete:
                # The rest of a refused body is thrown away, and must not keep others waiting.
                self.flow.pause_reading()
                self.loop.call_later(_DISCARD_PAUSE_SECONDS, self._read_on)
        elif self._head_bytes > MAX_HEAD_BYTES:
            self.send_400_response(f"The headers are over {MAX_HEAD_BYTES // 2**10} KB.")

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        self._stop_waiting()
        super().on_message_complete()

    def _await_the_rest(self) -> None:
        self._too_late = self._too_late or self.loop.call_later(ARRIVAL_SECONDS, self._give_up)

    def _stop_waiting(self) -> None:
        if self._too_late:
            self._too_late.cancel()
            self._too_late = None

    def _give_up(self) -> None:
        if self._head_bytes is None and self.cycle and not self.cycle.response_started:
            self.send_400_response(f"The body did not arrive within {ARRIVAL_SECONDS:g} seconds.")
        self.transport.close()

    def _read_on(self) -> None:
        if not self.transport.is_closing():
            self.flow.resume_reading()
