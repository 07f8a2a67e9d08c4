"""Cutting a plan into phases, at the points where rows must change workers."""

from dataclasses import dataclass, field, replace

import pyarrow as pa

from pointstamp.warp import plan
from pointstamp.warp.processors.encoded_keys import with_encoded_keys
from pointstamp.warp.processors.grouping import FinalAggregate, Grouping, PartialAggregate
from pointstamp.warp.processors.index_join import LookUp
from pointstamp.warp.processors.joins import Probe
from pointstamp.warp.processors.phases import Held, Origin, Phase, Received
from pointstamp.warp.processors.routes import CLIENT, EVERYONE, MIXER, ByKey, To
from pointstamp.warp.processors.scanning import Read
from pointstamp.warp.processors.steps import AddKey, Apply, Deduplicate, Head, Number, Order, Step

_BUCKET_ROWS = 200_000
_LEAST_BUCKETS, _MOST_BUCKETS = 16, 1024


def phases_of(stage: plan.Stage, use_indices: bool = True) -> tuple[Phase, ...]:
    """Each needs only earlier ones, and the last sends to the client."""
    planner = _Planner(use_indices)
    planner.close(planner.draft(stage), To(CLIENT))
    return tuple(planner.phases)


def stages_of(stage: plan.Stage) -> list[plan.Stage]:
    """Each after those that it reads."""
    sources = [each for each in vars(stage).values() if isinstance(each, plan.Stage)]
    return [*(each for source in sources for each in stages_of(source)), stage]


@dataclass
class _Draft:
    """A phase to which steps may still be added, and what is known of its rows."""

    origin: Origin
    rows: int
    """How many the sources have."""
    is_ordered: bool
    """Whether each part's rows are always the same, and in the same order."""
    is_whole: bool = False
    """Whether there is only one part."""
    is_costly: bool = False
    shard_keys: frozenset[str] = frozenset()
    """Columns no value of which is in two parts."""
    per_part: list[Step] = field(default_factory=list)
    overall: list[Step] = field(default_factory=list)
    exchanged: tuple[int, ...] = ()
    broadcast: tuple[int, ...] = ()

    def then(self, *steps: Step) -> "_Draft":
        return replace(self, overall=[*self.overall, *steps])

    def then_per_part(self, *steps: Step) -> "_Draft":
        return replace(self, per_part=[*self.per_part, *self.overall, *steps], overall=[])


class _Planner:
    def __init__(self, use_indices: bool) -> None:
        self.phases: list[Phase] = []
        self._use_indices = use_indices

    def draft(self, stage: plan.Stage, wanted: int | None = None) -> _Draft:
        """`wanted` says that only so many of the first rows will be used."""
        match stage:
            case plan.Scan():
                read = Read.of(stage, self._use_indices)
                return _Draft(read, sum(read.sizes), is_ordered=True, shard_keys=read.shard_keys)
            case plan.Rows():
                return _Draft(Held(stage.table), len(stage.table), is_ordered=True, is_whole=True)
            case plan.Transform():
                return self._transform(stage, wanted)
            case plan.Aggregate():
                return self._aggregate(with_encoded_keys(stage))
            case plan.Distinct():
                keyed = self.draft(stage.source).then(AddKey(stage.key), Deduplicate(True))
                return self._exchange(keyed).then_per_part(Deduplicate(False))
            case plan.Sort():
                keyed = self.draft(stage.source).then(AddKey(stage.key))
                return self._sort(keyed, stage.is_descending, wanted)
            case plan.Limit():
                return self._limit(stage.source, stage.count)
            case plan.Join():
                return self._join(stage)
            case plan.SubFlow():
                draft = self.draft(stage.left).then(LookUp.of(stage, self._use_indices))
                return replace(draft, shard_keys=frozenset(), is_costly=True)
        raise TypeError(f"no engine knows the stage {type(stage).__name__}")

    def close(self, draft: _Draft, route: To | ByKey) -> int:
        if draft.is_costly:
            for sender in draft.exchanged:
                self._keep_from_mixer(sender)
        steps = tuple(draft.per_part), tuple(draft.overall)
        self.phases.append(Phase(draft.origin, *steps, route, draft.exchanged, draft.broadcast))
        return len(self.phases) - 1

    def _keep_from_mixer(self, number: int) -> None:
        phase = self.phases[number]
        if isinstance(phase.route, ByKey):
            self.phases[number] = replace(phase, route=replace(phase.route, may_mix=False))

    def _transform(self, stage: plan.Transform, wanted: int | None) -> _Draft:
        draft = self.draft(stage.source, wanted if stage.kind == "map" else None)
        if stage.kind != "filter":
            copies = (name for name, original in stage.copies if original in draft.shard_keys)
            draft.shard_keys = frozenset(copies)
        draft.is_costly |= stage.is_costly
        return draft.then(Apply.of(stage))

    def _aggregate(self, stage: plan.Aggregate) -> _Draft:
        draft, grouping = self.draft(stage.source), Grouping.of(stage)
        partial, final = PartialAggregate(grouping), FinalAggregate(grouping)
        if not stage.keys:
            return self._mix(draft.then(partial)).then_per_part(final)
        shard_keys = draft.shard_keys.intersection(stage.keys)
        if shard_keys or draft.is_whole:
            local = draft.then_per_part(partial, final)
            return replace(local, is_ordered=False, shard_keys=shard_keys)
        return self._exchange(draft.then(partial)).then_per_part(final)

    def _sort(self, keyed: _Draft, is_descending: bool, count: int | None) -> _Draft:
        if not keyed.is_whole:
            if count is not None:
                keyed = keyed.then(Order(is_descending, count, is_partial=True))
            keyed = self._mix(keyed)
        return replace(keyed.then(Order(is_descending, count, is_partial=False)), is_ordered=True)

    def _limit(self, source: plan.Stage, count: int) -> _Draft:
        draft = self.draft(source, count)
        if not draft.is_ordered:
            return self._sort(draft.then(AddKey(_no_key)), False, count)
        if draft.is_whole:
            return draft.then(Head(count))
        # A worker reads its shards in order, so the first rows of all are among its own first.
        return self._sort(draft.then_per_part(Number()).then(Head(count)), False, count)

    def _join(self, stage: plan.Join) -> _Draft:
        left = self.draft(stage.left).then(AddKey(stage.left_key))
        right = self.draft(stage.right).then(AddKey(stage.right_key))
        if stage.strategy == "broadcast":
            number = self.close(right, To(EVERYONE))
            left.broadcast += (number,)
            left.shard_keys, left.is_ordered = frozenset(), False
            return left.then(Probe(number, True, stage.schema))
        left.rows = max(left.rows, right.rows)
        number = self.close(right, _by_key(left.rows))
        draft = self._exchange(left)
        draft.exchanged += (number,)
        return draft.then_per_part(Probe(number, False, stage.schema))

    def _exchange(self, draft: _Draft) -> _Draft:
        number = self.close(draft, _by_key(draft.rows))
        return _Draft(Received(number), draft.rows, is_ordered=False, exchanged=(number,))

    def _mix(self, draft: _Draft) -> _Draft:
        number = self.close(draft, To(MIXER))
        return _Draft(Received(number), draft.rows, False, is_whole=True, exchanged=(number,))


def _by_key(rows: int) -> ByKey:
    """A worker holds one bucket in memory at a time, so more rows need more buckets."""
    return ByKey(min(max(rows // _BUCKET_ROWS, _LEAST_BUCKETS), _MOST_BUCKETS))


def _no_key(batch: pa.RecordBatch) -> pa.Array:
    return pa.nulls(len(batch), pa.int8())
