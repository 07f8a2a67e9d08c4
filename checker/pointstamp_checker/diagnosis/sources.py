"""Stand-ins for the clock and the random sources, which note who reads them.

Two runs that are given the same `Shift` for each reading line read the same values.
"""

import builtins
import datetime
import os
import random
import sys
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FrameType
from typing import Any, NamedTuple

from pointstamp_checker.diagnosis.patching import aliases_replaced, replaced
from pointstamp_checker.userland.places import (
    Place,
    is_ours,
    is_standard,
    is_users,
    outwards,
    place_of,
)
from pointstamp_checker.userland.shared_state import Variable

HASH = "builtins.hash"

_DAY = 86_400
_TICK = 0.001
_MOST_READINGS_UNHURRIED = 1_000
_NANOSECONDS = 10**9
_CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "thread_time")
_BUILT_ON_URANDOM = ("random", "secrets", "uuid")


class Shift(NamedTuple):
    """Another thing that the sources might have said."""

    seconds: float = 0.0
    tick: float = _TICK
    """How far the clock moves between two readings."""
    first_draw: float | None = None
    """What ``random()`` first gives in each callback. An extreme takes the rare branches."""


# Between them they change every field of a date, and reach weekends, nights and time-outs.
SHIFTS = (
    Shift(403 * _DAY + 25_631.37),
    Shift(2 * _DAY + 45_000.61, tick=61.7, first_draw=0.0),
    Shift(-7_301 * _DAY - 20_000.83, tick=1.3 * _DAY, first_draw=1 - 2**-53),
    Shift(36_525 * _DAY + 64_800.19, tick=3_607.9),
)


class Reading(NamedTuple):
    call: str
    is_clock: bool
    place: Place


class _LoadedRandom(random.Random):
    first_draw: float | None = None

    def random(self) -> float:
        draw, self.first_draw = self.first_draw, None
        return super().random() if draw is None else draw


Answer = Callable[..., Any]
"""Gets the reading, and then the arguments of the call."""


class Sources:
    def __init__(self, start: float, shifts: Mapping[Reading, Shift]) -> None:
        self.readings: dict[Reading, str | None] = {}
        """Each with the stage in whose callback it was first made, if it was in one."""
        self._start = start
        self._shifts = shifts
        self._counts: Counter[Reading] = Counter()
        self._in_callback: Counter[Reading] = Counter()
        self._hurry = 0
        self._is_seeded = False
        self._stage: str | None = None
        self._thread: int | None = None

    def enter(self, stage: str | None) -> None:
        """A callback of this stage begins; or, with None, one ends."""
        self._stage, self._is_seeded = stage, False
        self._in_callback.clear()

    @contextmanager
    def installed(self, variables: list[Variable]) -> Iterator[None]:
        """`variables` may hold a source under another name, as after ``from time import time``."""
        with ExitStack() as stack:
            stand_ins: dict[Any, Any] = {}
            for owner, name, is_clock, answer in self._table():
                real = getattr(owner, name)
                stand_in = self._stand_in(f"{owner.__name__}.{name}", is_clock, real, answer)
                stand_ins[real] = stand_in
                stack.enter_context(replaced(owner, name, stand_in))
            stack.enter_context(aliases_replaced(variables, stand_ins))
            self._thread = threading.get_ident()
            stack.callback(setattr, self, "_thread", None)
            yield

    def _table(self) -> Iterator[tuple[Any, str, bool, Answer]]:
        now = self._now
        for name in _CLOCKS:
            yield time, name, True, now
            yield time, f"{name}_ns", True, lambda at: int(now(at) * _NANOSECONDS)
        for name in ("localtime", "gmtime", "ctime"):
            yield time, name, True, partial(self._of_seconds, getattr(time, name))
        local, text, moment = time.localtime, time.strftime, datetime.datetime.fromtimestamp
        yield time, "strftime", True, lambda at, form, *t: text(form, *t or [local(now(at))])
        yield time, "sleep", True, lambda at, seconds: None
        yield datetime.date, "today", True, lambda at: moment(now(at)).date()
        yield datetime.datetime, "today", True, lambda at: moment(now(at))
        yield datetime.datetime, "now", True, lambda at, tz=None: moment(now(at), tz)
        utc = datetime.UTC
        yield (
            datetime.datetime,
            "utcnow",
            True,
            lambda at: moment(now(at), utc).replace(tzinfo=None),
        )

        for owner, name in ((os, "urandom"), (random, "_urandom")):
            yield owner, name, False, lambda at, size: self._generator(at).randbytes(size)
        yield builtins, "hash", False, partial(self._hash, hash)
        yield uuid, "uuid1", False, lambda at, *_, **__: uuid.UUID(int=self._seed(at), version=1)
        yield random.Random, "__init__", False, partial(self._new, random.Random.__init__)
        yield from self._global_generator(random, random.random, self._generator)
        if numpy := sys.modules.get("numpy.random"):
            yield numpy, "default_rng", False, partial(self._new_in_numpy, numpy.default_rng)
            state = numpy.RandomState
            yield from self._global_generator(numpy, numpy.rand, lambda at: state(self._seed(at)))

    def _global_generator(
        self, module: Any, example: Any, make: Callable[[Reading], Any]
    ) -> Iterator[tuple[Any, str, bool, Answer]]:
        """A module's functions are the methods of one generator, which a callback may seed."""

        def answer(name: str, real: Any, at: Reading, /, *arguments: Any, **keywords: Any) -> Any:
            if name in ("seed", "setstate", "set_state"):
                self._is_seeded = any(each is not None for each in (*arguments, *keywords.values()))
            if self._is_seeded or name in ("seed", "getstate", "get_state"):
                return real(*arguments, **keywords)
            return getattr(make(at), name)(*arguments, **keywords)

        generator = getattr(example, "__self__", None)
        for name, real in list(vars(module).items()):
            if generator is not None and getattr(real, "__self__", None) is generator:
                yield module, name, False, partial(answer, name, real)

    def _stand_in(self, call: str, is_clock: bool, real: Any, answer: Answer) -> Any:
        def stand_in(*arguments: Any, **keywords: Any) -> Any:
            caller = sys._getframe(1)
            is_active = (
                self._thread == threading.get_ident() and caller.f_code.co_name != "__hash__"
            )
            reading = self._reading(call, is_clock, caller) if is_active else None
            if reading is None:
                return real(*arguments, **keywords)
            thread, self._thread = self._thread, None  # An answer may use the real sources.
            try:
                return answer(reading, *arguments, **keywords)
            finally:
                self._thread = thread

        return stand_in

    def _reading(self, call: str, is_clock: bool, caller: FrameType) -> Reading | None:
        """None if the standard library reads for its own ends, as it does to log."""
        fallback = None
        for frame in outwards(caller):
            file, module = frame.f_code.co_filename, frame.f_globals.get("__name__")
            if is_ours(file):
                break
            if is_standard(file) and fallback is None:
                if is_clock or module not in _BUILT_ON_URANDOM:
                    return None
                call = f"{module}.{frame.f_code.co_qualname}"
            elif is_users(file) and not file.startswith("<"):
                return Reading(call, is_clock, place_of(frame))
            elif not is_standard(file):
                fallback = Reading(call, is_clock, place_of(frame))
        return fallback if self._stage or (fallback and is_users(fallback.place.file)) else None

    def _count(self, reading: Reading) -> int:
        self.readings.setdefault(reading, self._stage)
        self._counts[reading] += 1
        self._in_callback[reading] += 1
        return self._counts[reading]

    def _now(self, reading: Reading) -> float:
        shift = self._shifts.get(reading, Shift())
        self._count(reading)
        # A loop that waits for the clock must end, however far away its deadline has been put.
        if self._in_callback[reading] > _MOST_READINGS_UNHURRIED:
            self._hurry += _DAY
        return self._start + shift.seconds + shift.tick * self._counts.total() + self._hurry

    def _of_seconds(self, real: Any, reading: Reading, seconds: float | None = None) -> Any:
        return real(self._now(reading) if seconds is None else seconds)

    def _seed(self, reading: Reading) -> int:
        return self._generator(reading).getrandbits(32)

    def _generator(self, reading: Reading) -> random.Random:
        shift = self._shifts.get(reading, Shift())
        generator = _LoadedRandom(f"{reading.place.line} {self._count(reading)} {shift.seconds}")
        if self._in_callback[reading] == 1:
            generator.first_draw = shift.first_draw
        return generator

    def _hash(self, real: Any, reading: Reading, value: object) -> Any:
        """Each process has its own salt for the hash of text. Every line sees the same one."""
        if not _holds_text(value):
            return real(value)
        self._count(reading)
        salts = [shift.seconds for each, shift in self._shifts.items() if each.call == HASH]
        return real((value, *salts)) if salts else real(value)

    def _new(self, real: Any, reading: Reading, generator: Any, x: Any = None) -> None:
        is_unseeded = x is None and not isinstance(generator, random.SystemRandom)
        real(generator, self._seed(reading._replace(call="random.Random")) if is_unseeded else x)

    def _new_in_numpy(self, real: Any, reading: Reading, seed: Any = None) -> Any:
        return real(self._seed(reading) if seed is None else seed)


def _holds_text(value: object) -> bool:
    if isinstance(value, tuple | frozenset):
        return any(map(_holds_text, value))
    return isinstance(value, str | bytes)
