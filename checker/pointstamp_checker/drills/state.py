"""A vertex's state through many checkpoints and restarts, beside plain dictionaries.

It also holds checkpoints to their cost: one writes little more than what has changed, and the
chain of objects and the log both stay short.
"""

from collections import Counter, defaultdict
from random import Random
from typing import Any, ClassVar

from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.frames import unpack
from pointstamp.recovery.journal import LogLimits
from pointstamp.recovery.manifest import Manifest, WorkerPart
from pointstamp.recovery.resuming import recover
from pointstamp.recovery.vault import Vault
from pointstamp.worker.effects import Data, Effect, Emit, Saved, Write
from pointstamp_checker.drills.disks import Access
from pointstamp_checker.drills.drill import Drill
from pointstamp_checker.drills.keeper import NAME, OF_THE_WHOLE_TABLE, USES, Place, fresh
from pointstamp_checker.systems.disk import SimulatedDisk
from pointstamp_spec.actions import Pause, Snapshot
from pointstamp_spec.program import Program
from pointstamp_spec.properties import RECOVERY_EQUIVALENCE
from pointstamp_spec.time import Time

_LIMITS = LogLimits(object_bytes=600, bytes=3000, checkpoints=5)
_LARGE = 4000
_KEYS = 60
_LEAST_SWEEP = 64 << 10


class StateDrill(Drill):
    judges = RECOVERY_EQUIVALENCE
    operations: ClassVar = {
        "use": 6,
        "grow": 1,
        "pop": 1,
        "append": 1.5,
        "discard": 1,
        "checkpoint": 6,
        "restart": 2,
        "age": 0.25,
        "swell": 0.02,
    }
    length = 40
    cost = 2

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        store = Access(SimulatedDisk()).store
        store.create()
        self._vault = Vault(store, "job")
        self._sizes: dict[str, int] = {}
        self._entries: dict[str, int] = {}
        self._runs = 0
        self._part: WorkerPart | None = None
        self._tables: dict[Place, dict[Any, Any]] = defaultdict(dict)
        self._orders = 0
        self._begin(None)

    # Operations

    def use(self, random: Random) -> None:
        use = random.choice([*USES, "set", "delete", "delete"])
        place = _place(random)
        keys = random.sample(range(_KEYS // 4), random.choice([1, 2, 6]))
        self._use(place, use, keys, random.randrange(100))

    def grow(self, random: Random) -> None:
        self._use(_place(random), "set", list(range(_KEYS)), random.choice([0, "x" * _LARGE]))

    def pop(self, random: Random) -> None:
        place = _place(random)
        self.tell(f"an item is popped from {place}")
        key = self._order("pop_last", place)
        if self._tables[place]:
            self._changed[place] += 1
            del self._tables[place][key]

    def append(self, random: Random) -> None:
        _, time = _place(random)
        number = random.choice([None, *range(5)])
        self.tell(f"the columns at {time} get {number}")
        batches = self._tables["columns", time]
        if number is None:
            batches.clear()
        else:
            batches[len(batches)] = number
        self._changed["columns", time] += 1
        found = self._order("append", time, number)
        self.require_equal(found, [len(batches), *batches.values()], "column state")

    def discard(self, random: Random) -> None:
        self._discard(Time(random.randrange(2)))

    def _discard(self, time: Time) -> None:
        self.tell(f"the state at {time} is discarded")
        self._order("discard", time)
        for place in [place for place in self._tables if place[1] == time]:
            del self._tables[place]

    def checkpoint(self, random: Random) -> None:
        self._core.must_compact = must_compact = random.random() < 0.1
        self._take(Pause(0))
        self._take(Snapshot(0))
        part = self._part
        assert part is not None
        self.tell(f"it has {len(part.keyed)} keyed objects and {len(part.log)} of log")
        self._check_chain(part)
        if self._log:
            self._check_log(part, must_compact)

    def restart(self, random: Random) -> None:
        self.checkpoint(random)
        self._begin(random.choice([None, None, _LIMITS]))
        store = self._core.residents[NAME].context.store
        found = {
            (name.name, name.time): table.entries if name.keys is None else _numbers(table.entries)
            for name, table in store.tables()
        }
        for place in {*found, *self._tables}:
            ours, theirs = self._tables.get(place, {}), found.get(place, {})
            if ours != theirs:
                key = min(k for k in {*ours, *theirs} if ours.get(k, ...) != theirs.get(k, ...))
                self.tell(f"key {key} of {place} is read")
                self.require_equal(theirs.get(key, "absent"), ours.get(key, "absent"), "state")
        self.require_equal(self._order("count"), self._orders, "attribute")

    def age(self, random: Random) -> None:
        """Enough small checkpoints for a sweep to begin and to end."""
        place, told = _place(random), len(self.events)
        self._use(place, "set", list(range(_KEYS)), "x" * _LARGE)
        for _ in range(random.choice([10, 67, 85])):
            use = random.choice(["set", "delete"])
            self._use(place, use, [random.randrange(_KEYS)], "y" * _LARGE)
            self.checkpoint(random)
            del self.events[told:]
        self.restart(random)

    def swell(self, random: Random) -> None:
        """A table that is too large for one frame."""
        self.tell("a table gets 70,000 keys")
        self._order("fill", 70_000)
        self._tables["huge", Time(1)] = dict.fromkeys(range(70_000))
        self._is_whole = True
        self.restart(random)
        self._discard(Time(1))

    def finish(self, random: Random) -> None:
        self.restart(random)

    # The worker

    def _begin(self, log: LogLimits | None) -> None:
        self.tell(f"a run begins, with {'a log' if log else 'snapshots'}")
        self._runs += 1
        manifest = Manifest("job", {}, self._runs, workers=[self._part] if self._part else [])
        self._core = RecoverableCore(self.program.plan, 0, 1, manifest, log)
        recover(self._core, manifest, self._vault)
        self._log = log
        self._is_sweeping = False
        self._changed: Counter[Place] = Counter()
        self._is_whole = bool(self._part and self._part.log)
        """Whether the next keyed object may rightly hold all the state."""
        self._last = self._part
        self._checkpoints_in_log: int | None = None
        self._logged_orders = self._large_orders = 0

    def _use(self, place: Place, use: str, keys: list[int], value: Any) -> None:
        self.tell(f"{use} in {place}, for the keys {keys!s:.40}")
        table = self._tables[place]
        expected = [USES[use](table, key, fresh(value, key)) for key in keys]
        self.require_equal(self._order("use", place, use, keys, value), expected, "answer")
        self._changed[place] += len(keys) * (use != "look")
        self._is_whole |= use in OF_THE_WHOLE_TABLE
        self._large_orders += isinstance(value, str) or len(keys) == _KEYS

    def _order(self, *order: Any) -> Any:
        self._orders += 1
        self._logged_orders += 1
        edge = next(name for name in self._core.plan.edges if name.endswith(NAME))
        self._core.deliver(Data(0, 0, edge, (0, ()), [order]))
        self._core.received = 0
        self._take(self._core.enabled()[0])
        (emit,) = self._take(self._core.enabled()[0])
        self.require_equal(self._core.received, 2, "count of records, by which input is paced")
        assert isinstance(emit, Emit)
        return emit.batch[0]

    def _take(self, action: Any) -> list[Effect]:
        effects = self._core.take(action)
        for effect in effects:
            if isinstance(effect, Write):
                self._vault.put_new(*effect)
                self._sizes[effect.name] = sum(map(len, effect.chunks))
                frames = list(unpack(memoryview(b"".join(effect.chunks))))
                self._entries[effect.name] = sum(e[-1] for e, _ in frames if e[0] == "table")
                logged = sum(len(body) for label, body in frames if label[0] == "on_batch")
                is_ahead = not isinstance(action, Snapshot)
                is_timely = is_ahead == (logged >= _LIMITS.object_bytes)
                self.require(is_timely, "log", "A log is to be written ahead once it is large.")
            elif isinstance(effect, Saved):
                self._part = effect.part
        return effects

    # The cost

    def _check_chain(self, part: WorkerPart) -> None:
        last, self._last = self._last, part
        if part.base and last and part.base == last.base:
            self.require_equal(part.keyed, last.keyed, "keyed state under a log")
            return
        before = last.keyed if last else []
        live = sum(map(len, self._tables.values()))
        is_due = len(before) >= 64 or sum(self._entries[name] for name in before) > 2 * live
        self._is_sweeping |= is_due
        new = [name for name in part.keyed if name not in before]
        size = sum(self._sizes[name] for name in new)
        # A table of which half has changed is written whole.
        changed = sum(
            uses + len(self._tables[place]) * (4 * uses > len(self._tables[place]))
            for place, uses in self._changed.items()
        )
        if not self._is_whole:
            is_cheap = sum(self._entries[name] for name in new) <= changed
            if self._is_sweeping:
                # A sweep guesses sizes from those before, so it may overshoot where they vary.
                is_cheap = size <= 2.6 * changed * _LARGE + 1.3 * _LEAST_SWEEP
                is_cheap |= any(map(_has_mixed_sizes, self._tables.values()))
            self.require(is_cheap, "cost", f"{size:,} bytes were written for little.")
        if self._is_sweeping and before[:1] == part.keyed[:1] != []:
            self.require(size >= _LEAST_SWEEP, "long chain", "The chain is not being swept.")
        else:
            self._is_sweeping = False
        self.require(len(part.keyed) <= 80, "long chain", "No sweep has shortened the chain.")
        self.require(live or not part.keyed, "garbage", "No key is left, and objects are kept.")
        self._changed, self._is_whole = Counter(), False

    def _check_log(self, part: WorkerPart, must_compact: bool) -> None:
        sizes = [self._sizes[name] for name in part.log]
        is_compacted = part.base is not None and part.base.removesuffix("base") in part.head
        age = self._checkpoints_in_log
        if must_compact or age is None or age >= _LIMITS.checkpoints:
            self.require(is_compacted and not sizes, "long log", "The log was not compacted.")
        elif 250 * self._logged_orders < _LIMITS.bytes and not self._large_orders:
            self.require(not is_compacted, "cost", "A short log was compacted.")
        assert part.base is not None
        room = max(_LIMITS.bytes, sum(self._sizes[name] for name in [part.base, *part.keyed]))
        self.require(sum(sizes) <= 1.5 * room, "long log", f"The log has {sum(sizes):,} bytes.")
        self._checkpoints_in_log = 0 if is_compacted or age is None else age + 1
        if is_compacted:
            self._logged_orders = self._large_orders = 0


def _place(random: Random) -> Place:
    return random.choice([("main", None)] * 3 + [("a", Time(0)), ("b", Time(0)), ("a", Time(1))])


def _has_mixed_sizes(table: dict[Any, Any]) -> bool:
    lists = (value for value in table.values() if isinstance(value, list))
    return len({isinstance(value[0], str) for value in lists}) > 1


def _numbers(batches: dict[int, Any]) -> dict[int, int]:
    return {number: batch["n"][0].as_py() for number, batch in batches.items()}
