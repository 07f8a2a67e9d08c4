"""The keyed operators on records. Each keeps all its state in the keyed store."""

import heapq
from collections.abc import Callable
from typing import Any

from pointstamp.batches import is_immutable, isolated
from pointstamp.errors import JobError
from pointstamp.operators.ordering import in_total_order, total_order
from pointstamp.operators.steps import BuiltIn, apply_to_each
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, KeyedState, note_record

Reducer = Callable[[Any, Any], Any]

_ABSENT = object()


def key_of(record: Any) -> Any:
    if not isinstance(record, (tuple, list)) or len(record) != 2:
        raise JobError("it takes (key, value) pairs")
    return record[0]


def reduce_into(values: KeyedState, pairs: list[Any], reducer: Reducer) -> None:
    for pair in pairs:
        try:
            key, value = pair
            earlier = values.get(key, _ABSENT)
            values[key] = value if earlier is _ABSENT else reducer(earlier, value)
        except Exception as error:
            note_record(error, pair)
            raise


class Distinct(BuiltIn):
    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        seen = self.context.keyed_state("seen", time)
        fresh = [record for record in dict.fromkeys(batch) if record not in seen]
        for record in fresh:
            seen[record] = None
        self.send_batch(0, fresh, time)
        self.notify_at(time, capability=None)

    def on_notify(self, time: Time) -> None:
        self.context.discard_state(time)


class ReduceByKey(BuiltIn):
    def __init__(self, reducer: Reducer) -> None:
        self.reducer = reducer

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        reduce_into(self.context.keyed_state("values", time), batch, self.reducer)
        self.notify_at(time)

    def on_notify(self, time: Time) -> None:
        self.send_batch(0, list(self.context.keyed_state("values", time).items()), time)
        self.context.discard_state(time)


class Grouping(BuiltIn):
    """Collects each port's ``(key, value)`` records by key, and handles them when the time ends."""

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        groups = self.groups(port, time)
        for key, value in batch:
            groups.setdefault(key, []).append(value)
        self.notify_at(time)

    def on_notify(self, time: Time) -> None:
        self.send_batch(0, self.results(time), time)
        self.context.discard_state(time)

    def groups(self, port: int, time: Time) -> KeyedState:
        return self.context.keyed_state(f"port {port}", time)

    def results(self, time: Time) -> list[Any]:
        raise NotImplementedError


class Join(Grouping):
    def results(self, time: Time) -> list[Any]:
        rights = self.groups(1, time)
        results: list[Any] = []
        for key, lefts in self.groups(0, time).items():
            matches = rights.get(key, ())
            pairs = [(left, right) for right in matches for left in lefts]
            # A value that is in several results must not change in all when one is changed.
            if len(pairs) > 1 and not is_immutable((*lefts, *matches)):
                pairs = [isolated([pair])[0] for pair in pairs]
            results += [(key, pair) for pair in pairs]
        return results


class GroupBy(Grouping):
    def __init__(self, reducer: Callable[[Any, list[Any]], Any]) -> None:
        self.reducer = reducer

    def results(self, time: Time) -> list[Any]:
        return apply_to_each(self._reduce, list(self.groups(0, time).items()))

    def _reduce(self, group: tuple[Any, list[Any]]) -> Any:
        key, records = group
        return self.reducer(key, in_total_order(records))


class AccumulateByKey(Grouping):
    """Notifications come in order of epoch, so epochs are applied in order however they arrive."""

    def __init__(self, initial: Callable[[], Any], fold: Reducer) -> None:
        self.initial = initial
        self.fold = fold

    def results(self, time: Time) -> list[Any]:
        totals = self.context.keyed_state("totals")
        groups = self.groups(0, time)
        for key, values in groups.items():
            total = totals[key] if key in totals else self.initial()
            for value in in_total_order(values):
                try:
                    total = self.fold(total, value)
                except Exception as error:
                    note_record(error, (key, value))
                    raise
            totals[key] = total
        # A later epoch may change a total in place, after it has been sent.
        return list(zip(groups, isolated([totals[key] for key in groups]), strict=True))


def best(
    records: list[Any], count: int, key: Callable[[Any], Any] | None, greatest: bool
) -> list[Any]:
    """The `count` greatest or least records by `key`, best first. Ties go to the least record."""
    scores = records if key is None else apply_to_each(key, records)
    choose = heapq.nlargest if greatest else heapq.nsmallest
    cutoff = choose(count, scores)[-1]
    finalists = [
        (score, record)
        for score, record in zip(scores, records, strict=True)
        if not (score < cutoff if greatest else cutoff < score)
    ]
    finalists.sort(key=lambda finalist: total_order(finalist[1]))
    finalists.sort(key=lambda finalist: finalist[0], reverse=greatest)
    return [record for _, record in finalists[:count]]


class Best(BuiltIn):
    """Every record has the same key here, None, and so they all meet on one worker."""

    def __init__(self, select: Callable[[list[Any]], list[Any]]) -> None:
        self.select = select

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        leaders = self.context.keyed_state("leaders", time)
        leaders[None] = self.select(leaders.get(None, []) + batch)
        self.notify_at(time)

    def on_notify(self, time: Time) -> None:
        self.send_batch(0, self.context.keyed_state("leaders", time)[None], time)
        self.context.discard_state(time)
