"""Moves a checkpoint onto another key map, which may be for another number of workers.

A new worker loads the image of each old one with which it shares key groups, its *donors*, and
keeps its own keys. What has no key goes to just one of an old worker's successors, its *heir*.
"""

from itertools import compress

import pyarrow as pa

from pointstamp.dataflow.pacts import Broadcast, Pipeline
from pointstamp.errors import CheckpointError
from pointstamp.key_map import KeyMap
from pointstamp.keys import Indices, key_groups, row_groups
from pointstamp.operators.combiners import Combiner
from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.placement import (
    holds_placed_records,
    is_exchange,
    is_partitioned,
    last_pact,
    placed_edges,
    stages_placed_by,
)
from pointstamp.recovery.resident import Resident
from pointstamp.worker.effects import Data
from pointstamp.worker.state import KeyedTable, TableName
from pointstamp_spec.vertex import Batch

IN_ATTRIBUTES = "it has state in its attributes, and not in keyed_state"


def successors(old_worker: int, old: KeyMap, new: KeyMap) -> list[int]:
    """The new workers that take over from an old one, with its heir first.

    While the number of workers stays the same, each is its own heir, also if it has no keys.

    >>> [successors(worker, KeyMap.even(2), KeyMap.even(3)) for worker in (0, 1)]
    [[0, 1], [1, 2]]
    """
    takers = sorted(set(new.owners[old.owners == old_worker].tolist()))
    heir = takers[0] if takers and old.workers != new.workers else old_worker % new.workers
    return [heir, *(worker for worker in takers if worker != heir)]


def moving_stages(core: RecoverableCore, old: KeyMap) -> set[str]:
    """The stages that are handed over to a worker. The others are restored as they were saved.

    A stage can stay if no record that has been placed for it would now be placed elsewhere.
    """
    plan, new = core.plan, core.routed.steering.key_map
    if old.workers != new.workers:
        return set(plan.stages)
    moved = old.groups_moved_by(new)
    if core.worker not in old.owners[moved] and core.worker not in new.owners[moved]:
        return set()
    exchanges = {name for name, edge in plan.edges.items() if is_exchange(edge)}
    return stages_placed_by(plan, {e for e in exchanges if core.routed.may_have_carried(e, moved)})


class Handover:
    """From one restored old worker to one of its successors."""

    def __init__(self, donor: RecoverableCore, core: RecoverableCore) -> None:
        self._donor = donor
        self._core = core
        self._old, self._new = donor.routed.steering.key_map, core.routed.steering.key_map
        self._successors = successors(donor.worker, self._old, self._new)
        self._is_heir = core.worker == self._successors[0]

    def carry_out(self, stages: set[str]) -> None:
        for name, resident in self._donor.residents.items():
            if name in stages:
                self._move_vertex(resident, self._core.residents[name])
        self._core.unstarted = list(self._donor.unstarted)
        placed = {edge.name for edge in placed_edges(self._core.plan)}
        for (edge, sender), (stamp, batch) in self._donor.messages.items():
            for part in self._share_of_message(edge, batch, is_placed=edge in placed):
                sender %= self._core.workers
                self._core.deliver(Data(sender, self._core.worker, edge, stamp, part))

    def _move_vertex(self, old: Resident, new: Resident) -> None:
        name = old.stage.name
        old.save()  # A replayed log may have changed the attributes.
        if old.has_plain_state and not old.can_inherit:
            raise self._refusal(name, IN_ATTRIBUTES)
        if old.has_plain_state and holds_placed_records(self._core.plan, name):
            cause = "records wait in it that were exchanged by key; exchange them after it"
            raise self._refusal(name, cause)
        if old.has_keys and not is_partitioned(self._core.plan, name, old.can_inherit):
            raise self._refusal(name, "it has keyed state, but not all its inputs are exchanged")
        if self._is_heir and isinstance(old.vertex, Combiner):
            assert isinstance(new.vertex, Combiner)
            new.vertex.absorb(old.vertex)
        for attribute, table in old.table_attributes().items():
            same_table = new.context.store.table(*old.context.store.name_of(table))
            vars(new.vertex)[attribute] = same_table
        inherits = old.can_inherit or (self._is_heir and not old.has_keys)
        for table_name, entries in old.context.store.tables():
            inherits |= self._move_table(table_name, entries, new)
        if old.can_inherit:
            new.inherit(old, self._is_heir)
        # Which keys a notification concerns is not known, so it follows every one of them.
        for guarantee, capability in old.requests.pending() if inherits else ():
            new.requests.add(guarantee, capability)

    def _move_table(self, name: TableName, table: KeyedTable, new: Resident) -> bool:
        """Returns whether any of it came to this worker."""
        store, stage = new.context.store, new.stage.name
        if name.keys is None:
            mine = self._mine(key_groups(list(table)), stage)
            if any(mine):
                share = compress(table.entries.items(), mine)
                store.keyed(name.name, name.time).entries.update(share)
            return any(mine)
        batches = [table.entries[number] for number in range(len(table))]
        masks = [self._mine(row_groups(batch, name.keys), stage) for batch in batches]
        shares = [b.filter(pa.array(m)) for b, m in zip(batches, masks, strict=True) if any(m)]
        for batch in shares:
            store.columns(name.name, name.keys, name.time).append(batch)
        return bool(shares)

    def _mine(self, groups: Indices, stage: str) -> list[bool]:
        is_misplaced = (self._old.owners[groups] != self._donor.worker).any()
        if is_misplaced or not self._core.routed.covers(stage, groups):
            cause = "the keys of its state are not those by which its input is exchanged"
            raise self._refusal(stage, cause)
        mine: list[bool] = (self._new.owners[groups] == self._core.worker).tolist()
        return mine

    def _share_of_message(self, name: str, batch: Batch, is_placed: bool) -> list[Batch]:
        edge = self._core.plan.edges[name]
        if is_exchange(edge):
            routes = last_pact(edge).route(batch, self._core.worker, self._core.workers)
            # An edited key may point at a worker that never loads this image.
            return [
                part
                for receiver, part in routes
                if receiver == self._core.worker
                or (self._is_heir and receiver not in self._successors)
            ]
        receiver = self._core.residents.get(edge.target.node)
        if isinstance(last_pact(edge), Broadcast) and receiver and receiver.can_inherit:
            return [batch]
        if isinstance(edge.pact, Pipeline) and not is_placed:
            return [batch] if self._is_heir else []
        raise self._refusal(edge.target.node, "records await it that were not exchanged by key")

    def _refusal(self, operator: str, cause: str) -> CheckpointError:
        return cannot_move(operator, cause, self._donor.workers, self._core.workers)


def cannot_move(operator: str, cause: str, old_workers: int, workers: int) -> CheckpointError:
    if old_workers == workers:
        return CheckpointError(f"the keys of operator {operator!r} cannot move: {cause}")
    return CheckpointError(
        f"operator {operator!r} cannot move from {old_workers} to {workers} workers: {cause}. "
        f"Resume with --workers {old_workers}"
    )
