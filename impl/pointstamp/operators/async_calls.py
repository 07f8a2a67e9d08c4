"""Calls an async function for each of some records, several at a time."""

import asyncio
import inspect
import math
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Self

from pointstamp.errors import FlowError, JobError
from pointstamp.operators.event_loop import event_loop
from pointstamp.runtime.pulse import PULSE
from pointstamp_spec.vertex import note_record

DEFAULT_CONCURRENCY = 16
MOST_CONCURRENCY = 100_000

_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 5.0


@dataclass(frozen=True, eq=False)
class AsyncCalls:
    function: Callable[..., Awaitable[Any]]
    concurrency: int
    timeout: float | None
    retries: int
    client: Callable[[], Any] | None

    def __post_init__(self) -> None:
        if type(self.concurrency) is not int or not 1 <= self.concurrency <= MOST_CONCURRENCY:
            raise FlowError(
                f"concurrency must be a whole number from 1 to {MOST_CONCURRENCY:,}, "
                f"not {self.concurrency!r}"
            )
        if type(self.retries) is not int or self.retries < 0:
            raise FlowError(f"retries must be a whole number of at least 0, not {self.retries!r}")
        is_number = isinstance(self.timeout, int | float) and not isinstance(self.timeout, bool)
        if self.timeout is not None and not (is_number and 0 < self.timeout < math.inf):
            raise FlowError(f"timeout must be a number of seconds above 0, not {self.timeout!r}")
        if self.client is not None and not callable(self.client):
            raise FlowError(f"client must be a function that makes one, not {self.client!r}")

    def __deepcopy__(self, memo: object) -> Self:
        return self  # So that a copy of a vertex has the same client.

    def results(self, records: list[Any]) -> list[Any]:
        """In the records' order. No call is in flight once it has returned."""
        return event_loop().run(self._call_all(records))

    async def _call_all(self, records: list[Any]) -> list[Any]:
        extra = [await event_loop().client(self, self.client)] if self.client else []
        results: list[Any] = [None] * len(records)
        waiting = deque(range(len(records)))

        async def take_turns() -> None:
            while waiting:
                index = waiting.popleft()
                try:
                    results[index] = await self._call_with_retries(records[index], extra)
                except Exception as error:
                    waiting.clear()
                    note_record(error, records[index])
                    raise

        lanes = [asyncio.create_task(take_turns()) for _ in records[: self.concurrency]]
        try:
            await asyncio.gather(*lanes)
        finally:
            waiting.clear()
            for lane in lanes:
                lane.cancel()
        return results

    async def _call_with_retries(self, record: Any, extra: list[Any]) -> Any:
        pause = _FIRST_PAUSE_SECONDS
        for _ in range(self.retries):
            try:
                return await self._call(record, extra)
            except FlowError:
                raise
            except Exception:
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        try:
            return await self._call(record, extra)
        except Exception as error:
            if self.retries:
                error.add_note(f"It was tried {self.retries + 1} times")
            raise

    async def _call(self, record: Any, extra: list[Any]) -> Any:
        deadline = asyncio.timeout(self.timeout)
        try:
            async with deadline:
                call = self.function(record, *extra)
                if not inspect.isawaitable(call):
                    raise FlowError(f"the function must be async, but it returned {call!r:.100}")
                return await call
        except TimeoutError:
            if deadline.expired():
                raise JobError(f"a call took longer than timeout={self.timeout:g} s") from None
            raise
        except (asyncio.CancelledError, SystemExit, KeyboardInterrupt) as error:
            lane = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and lane and lane.cancelling():
                raise
            # These would end the lane without a word, or stop the loop.
            raise JobError(f"a call raised {error!r}") from None
        finally:
            PULSE.note_progress()
