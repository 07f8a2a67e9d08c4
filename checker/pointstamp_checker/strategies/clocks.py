"""The other orders of a recorded run's events, as a problem for Z3.

Each event has an integer clock, and ties go to the event that was recorded first. Two kinds of
helper variable keep the rest in difference logic:

- ``carried_c`` is the number of the flush that announces change c, counting from 0.
- ``known_n_p`` is how many of worker p's flushes are in the view when notification n happens.

So change c is in that view exactly when ``carried_c < known_n_p``. The text is SMT-LIB, which Z3
reads far faster than its Python API builds terms.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from random import Random

import z3

from pointstamp_checker.strategies.recording import START, Recording, Request
from pointstamp_spec.actions import Action
from pointstamp_spec.pointstamps import Pointstamp

# Z3's own measure of work. Unlike a time-out, it gives the same answers on every machine.
_RESOURCE_LIMIT = 3_000_000
_WISHES = 8

Terms = list[tuple[int, str]]
"""A sum of numbers, each of which counts if its condition holds."""


class Reorderings:
    def __init__(self, recording: Recording, fixed: int = 0) -> None:
        """The first `fixed` events stay where they are."""
        self._actions = recording.actions
        self._fixed = fixed
        self._by_worker: defaultdict[int, list[int]] = defaultdict(list)
        for event, action in enumerate(recording.actions):
            self._by_worker[action.worker].append(event)
        self._context = z3.Context()
        self._solver = z3.SimpleSolver(ctx=self._context)
        # The simplex solver without relevancy was the quickest of Z3's ways with these problems.
        self._solver.set("rlimit", _RESOURCE_LIMIT, "arith.solver", 2, "relevancy", 0)
        self._solver.set(ctrl_c=False)  # Z3 would take it for itself, and the check would go on.
        self._solver.from_string("\n".join(_Encoding(recording).commands()))
        self._clocks = [z3.Int(f"clock_{e}", self._context) for e in range(len(self._actions))]
        for event, clock in enumerate(self._clocks):
            self._solver.add(clock == event if event < fixed else clock >= fixed)
        self._block(range(len(self._actions)))

    def another(self, random: Random) -> list[Action] | None:
        """A schedule in which some worker's order is new; or None if Z3 finds none in its limit.

        Left alone, Z3 would change as little as it can. So it is also asked to reverse some random
        pairs of events, and is let off those that it shows to be impossible.
        """
        wishes = self._wishes(random)
        while (answer := self._solver.check(*wishes)) != z3.sat:
            if not wishes:
                return None
            core = self._solver.unsat_core() if answer == z3.unsat else wishes
            impossible = {wish.get_id() for wish in core}
            wishes = [wish for wish in wishes if impossible and wish.get_id() not in impossible]
        model = self._solver.model()
        clocks = [model.eval(clock, model_completion=True).as_long() for clock in self._clocks]
        events = sorted(range(len(clocks)), key=clocks.__getitem__)
        self._block(events)
        return [self._actions[event] for event in events]

    def _wishes(self, random: Random) -> list[z3.BoolRef]:
        pairs = [
            (later, earlier)
            for events in self._by_worker.values()
            for position, earlier in enumerate(events)
            for later in events[position + 1 : position + 9]
            if earlier >= self._fixed
        ]
        return [self._before(*pair) for pair in random.sample(pairs, min(_WISHES, len(pairs)))]

    def _block(self, events: Iterable[int]) -> None:
        """Rule out every schedule in which each worker does as in this one."""
        events = list(events)
        reversals = [
            self._before(later, earlier)
            for worker in self._by_worker
            for earlier, later in pairwise(e for e in events if self._actions[e].worker == worker)
        ]
        self._solver.add(z3.Or(*reversals, z3.BoolVal(False, self._context)))

    def _before(self, first: int, second: int) -> z3.BoolRef:
        one, other = self._clocks[first], self._clocks[second]
        return one <= other if first < second else one < other


class _Encoding:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._variables = [f"clock_{event}" for event in range(len(recording.actions))]
        self._touching: defaultdict[Pointstamp, list[tuple[int, int, int]]] = defaultdict(list)
        """For each pointstamp, the number, worker and amount of each change to its count."""
        for number, change in enumerate(recording.changes):
            for point, amount in change.counts.items():
                self._touching[point].append((number, change.worker, amount))
        for point in recording.opening:
            self._touching.setdefault(point, [])
        # The order of a bag may vary from one process to the next, and Z3's answers with it.
        self._points = sorted(self._touching, key=str)

    def commands(self) -> list[str]:
        facts = [_before(*pair) for pair in sorted(self._recording.precedences)]
        facts += self._carrying()
        facts += self._flush_guards()
        for request in self._recording.requests:
            if request.notified is not None:
                facts += self._knowing(request.notified, request.worker)
                facts += self._notify_guards(request.notified, request)
        declarations = [f"(declare-const {name} Int)" for name in self._variables]
        return declarations + [f"(assert {fact})" for fact in facts]

    def _carrying(self) -> Iterator[str]:
        for number, change in enumerate(self._recording.changes):
            flushes = self._recording.flushes[change.worker]
            self._variables.append(f"carried_{number}")
            yield f"(<= 0 carried_{number} {len(flushes)})"
            for position, flush in enumerate(flushes):
                happened = _any(_before(cause, flush) for cause in change.causes)
                yield f"(= (<= carried_{number} {position}) {happened})"

    def _flush_guards(self) -> Iterator[str]:
        """A flush needs some change that has not cancelled."""
        for worker, flushes in enumerate(self._recording.flushes):
            for position in range(len(flushes)):
                sums = [
                    [
                        (amount, _is(f"carried_{number}", position))
                        for number, changer, amount in self._touching[point]
                        if changer == worker
                    ]
                    for point in self._points
                ]
                yield _any(f"(not {_compare('pbeq', terms, 0)})" for terms in sums if terms)

    def _knowing(self, event: int, worker: int) -> Iterator[str]:
        for sender, flushes in enumerate(self._recording.flushes):
            updates = flushes if sender == worker else self._recording.learns[worker, sender]
            known = f"known_{event}_{sender}"
            self._variables.append(known)
            yield f"(<= 0 {known} {len(updates)})"
            for position, update in enumerate(updates):
                yield f"(= (> {known} {position}) {_before(update, event)})"

    def _notify_guards(self, event: int, request: Request) -> Iterator[str]:
        order = self._recording.order
        targets = [Pointstamp(port, request.time) for port in order.inputs(request.stage)]
        for point in self._points:
            if any(order(point, target) for target in targets):
                in_view = [
                    (amount, f"(< carried_{number} known_{event}_{worker})")
                    for number, worker, amount in self._touching[point]
                ]
                yield _compare("pble", in_view, -self._recording.opening[point])
        for other in self._recording.requests:
            same_vertex = (other.worker, other.stage) == (request.worker, request.stage)
            if same_vertex and other.time < request.time:
                askers = sorted(asker for askers in other.askers.values() for asker in askers)
                asked = _any(_before(asker, event) for asker in askers if asker != event)
                answered = "false" if other.notified is None else _before(other.notified, event)
                yield f"(=> {asked} {answered})"


def _before(first: int, second: int) -> str:
    if first == START:
        return "true"
    return f"({'<=' if first < second else '<'} clock_{first} clock_{second})"


def _any(conditions: Iterable[str]) -> str:
    return f"(or false {' '.join(conditions)})"


def _is(variable: str, value: int) -> str:
    return f"(and (<= {variable} {value}) (not (<= {variable} (- {value} 1))))"


def _compare(relation: str, terms: Terms, bound: int) -> str:
    """A pseudo-Boolean constraint. SMT-LIB has no negative weights, so those are turned round."""
    bound -= sum(amount for amount, _ in terms if amount < 0)
    if bound < 0 or not terms:
        return "false" if bound < 0 else "true"
    weights = " ".join(str(abs(amount)) for amount, _ in terms)
    conditions = " ".join(each if amount > 0 else f"(not {each})" for amount, each in terms)
    return f"((_ {relation} {bound} {weights}) {conditions})"
