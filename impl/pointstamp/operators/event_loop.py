"""The event loop on which a process makes its async calls, and the clients that live on it.

It has a thread of its own, so that it works under a caller that is itself in an event loop. None of
this is a vertex's state: it is made again wherever it is missed.
"""

import asyncio
import inspect
import os
import threading
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from multiprocess.util import Finalize

Result = TypeVar("Result")

# The caller wakes this often, since an exception that another thread raises in it needs that.
_WAKE_SECONDS = 0.1
_CLOSING_SECONDS = 2.0


class EventLoop:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._clients: WeakKeyDictionary[object, Any] = WeakKeyDictionary()
        self._thread = threading.Thread(target=self._loop.run_forever, name="async", daemon=True)
        self._thread.start()

    def run(self, work: Coroutine[Any, Any, Result]) -> Result:
        """Wait for its result. It is cancelled if the wait is interrupted."""
        errors: list[Exception] = []

        async def keeping_errors() -> Any:
            try:
                return await work
            except Exception as error:
                errors.append(error)  # A future would lose the notes of some.

        future = asyncio.run_coroutine_threadsafe(keeping_errors(), self._loop)
        is_done = threading.Event()
        future.add_done_callback(lambda _: is_done.set())
        try:
            while not is_done.wait(_WAKE_SECONDS):
                pass
        finally:
            future.cancel()
        if errors:
            raise errors.pop()
        return cast(Result, future.result())

    async def client(self, owner: object, make: Callable[[], Any]) -> Any:
        """The owner's client. It is closed when the owner goes, or the process ends."""
        if owner not in self._clients:
            client = make()
            if isinstance(client, AbstractAsyncContextManager):
                exits = AsyncExitStack()
                client = await exits.enter_async_context(client)
                Finalize(owner, self._close, [exits], exitpriority=0)
            elif inspect.isawaitable(client):
                client = await client
            self._clients[owner] = client
        return self._clients[owner]

    def _close(self, exits: AsyncExitStack) -> None:
        closing = asyncio.run_coroutine_threadsafe(exits.aclose(), self._loop)
        if threading.current_thread() is not self._thread:
            with suppress(Exception):  # All its calls are over, so nothing is lost.
                closing.result(_CLOSING_SECONDS)


_loops: dict[int, EventLoop] = {}
"""By process, since a thread does not survive a fork."""
_making = threading.Lock()


def event_loop() -> EventLoop:
    with _making:
        if os.getpid() not in _loops:
            _loops[os.getpid()] = EventLoop()
        return _loops[os.getpid()]
