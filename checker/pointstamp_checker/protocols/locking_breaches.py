"""What the theorems of locking claim of one step, judged on concrete states."""

from collections.abc import Hashable, Iterator
from itertools import combinations

from pointstamp_checker.protocols.instance import Breach
from pointstamp_model.machine import Firing, Machine
from pointstamp_model.state import State
from pointstamp_spec import locking
from pointstamp_spec.brooklet_syntax import Operator, Program

EXCLUSION = "shared-variables-are-used-in-turn"
BOUNDS = "back-pressure-bounds-the-queues"
NO_DEADLOCK = "safe-back-pressure-never-deadlocks"

THEOREMS = (EXCLUSION, BOUNDS, NO_DEADLOCK)


def breach(
    program: Program, machine: Machine, before: State, firing: Firing, after: State
) -> Breach | None:
    for message in _races(program, before, firing, after):
        return Breach(EXCLUSION, message)
    for message in _overflows(program, before, firing, after):
        return Breach(BOUNDS, message)
    if _is_stuck(machine, after):
        waits = [wait for each in program.operators for wait in _waits(each, after)]
        if waits:
            return Breach(NO_DEADLOCK, f"deadlock: {'; '.join(waits)}")
    return None


def _races(program: Program, before: State, firing: Firing, after: State) -> Iterator[str]:
    if firing.rule == locking.OPERATE.name and not _has_its_locks(firing.arguments[0], before):
        yield f"the function of {firing.arguments[0]} is called without an item and all its locks"
    inside = [each for each in program.operators if _has_its_locks(each.name, after)]
    for one, other in combinations(inside, 2):
        for variable in sorted(one.variables & other.variables):
            yield f"both {one} and {other} may fire now, and they share {variable}"


def _has_its_locks(operator: Hashable, state: State) -> bool:
    return bool(state.read(locking.busy, operator) and not state.read(locking.wanted, operator))


def _overflows(program: Program, before: State, firing: Firing, after: State) -> Iterator[str]:
    if firing.rule == locking.OPERATE.name and before.read(locking.local, firing.arguments[0]):
        yield f"the local queue of {firing.arguments[0]} is overwritten, and its items are lost"
    if firing.rule == locking.ENQUEUE.name:
        operator, target = firing.arguments
        if target not in before.read(locking.outlets, operator):
            yield f"{operator} moves an item to {target}, which it does not produce"
    for queue in program.queues:
        old, new = before.read(locking.backlog, queue), after.read(locking.backlog, queue)
        capacity = after.read(locking.capacity, queue)
        if new > max(old, capacity) and not after.read(locking.feedback, queue):
            yield f"the queue {queue} holds {new} items, and has room for {capacity}"
        if new < old <= 0:
            yield f"an item is taken from the empty queue {queue}"


def _is_stuck(machine: Machine, state: State) -> bool:
    try:
        return not machine.enabled(state)
    except Exception:
        return False  # A changed guard has no value here, which the next step reports.


def _waits(operator: Operator, state: State) -> Iterator[str]:
    """What keeps an operator from its work, if it has any."""
    name = operator.name
    wanted, local = state.read(locking.wanted, name), state.read(locking.local, name)
    if wanted:
        lock = min(wanted)
        is_held = state.read(locking.locked, lock)
        holder = state.read(locking.holder, lock) if is_held else "nobody"
        yield f"{name} waits for lock {lock}, which {holder} holds"
    elif local:
        yield f"{name} waits for room in {local[0]}"
    elif state.read(locking.busy, name):
        yield f"{name} cannot finish its firing"
    elif any(state.read(locking.backlog, queue) > 0 for queue in operator.inputs):
        yield f"{name} cannot take its next item"
