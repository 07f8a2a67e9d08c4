"""One step of any schedule, as a formula: which actions a state allows, and where each leads."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

from pointstamp_checker.solver import parts
from pointstamp_checker.solver.circuit import (
    FALSE,
    STEP,
    TRUE,
    Choice,
    Circuit,
    Formula,
    Unknown,
)
from pointstamp_checker.solver.equivalence import CRASH
from pointstamp_checker.solver.footprints import Cell, parameters
from pointstamp_checker.solver.lowering import Lowering, SymbolicState
from pointstamp_checker.solver.operators import Operators
from pointstamp_checker.solver.parts import WHOLE, Symbolic, part_of
from pointstamp_checker.solver.vocabulary import Cue, Vocabulary
from pointstamp_spec import rules
from pointstamp_spec.actions import Action, Commit, Feed, Pause, Receive, Start
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.pointstamps import Channel, Claim

_NEXT = "#"

SIGNALS = MOVES, ESCAPES, STRAYS, STALLS, REACHES = (
    "moves",
    "escapes",
    "strays",
    "stalls",
    "reaches",
)
"""A step takes an action; leaves the vocabulary; leaves the normal form; takes no action though
one is due; or reaches the goal."""


class SymbolicStep(NamedTuple):
    operators: Operators
    workers: range
    before: SymbolicState
    action: Action
    after: SymbolicState

    @property
    def circuit(self) -> Circuit:
        return self.operators.circuit


Aim = Callable[[SymbolicStep], Formula]


class _Register(NamedTuple):
    """One part of the state, and what each action that writes it makes of it."""

    unknown: Unknown
    now: Choice
    writes: dict[Action, Choice]


class Relation:
    def __init__(self, vocabulary: Vocabulary, aim: Aim | None = None) -> None:
        self._vocabulary = vocabulary
        self._space = vocabulary.space
        self._workers = self._space.model.program.workers
        self._circuit = circuit = Circuit()
        self._operators = Operators(circuit, self._space.model.order)
        self._registers: list[_Register] = []
        self._parts = {
            cell: {key: self._register(values) for key, values in known.items()}
            for cell, known in vocabulary.values.items()
        }
        self._state: SymbolicState = {
            cell: {key: register.now for key, register in registers.items()}
            for cell, registers in self._parts.items()
        }

        allowed = self._allowed()
        self.actions = [action for action, formula in allowed.items() if formula != FALSE]
        self.taken = Unknown("taken", len(self.actions) + 1)
        """0 for no action, and otherwise the action's place in `actions`, counting from 1."""
        self._takes = circuit.choice(self.taken, [None, *self.actions])

        escapes, reaches = [], []
        for action in self.actions:
            self._space.mind_deadline()
            is_known, changes = self._effect(action)
            fits = circuit.all([is_known, *self._write(action, changes)])
            escapes.append(circuit.both(self._takes[action], circuit.negation(fits)))
            if aim is not None:
                after = {**self._state, **changes}
                step = SymbolicStep(
                    self._operators, range(self._workers), self._state, action, after
                )
                reaches.append(circuit.all([self._takes[action], fits, aim(step)]))
        is_due = circuit.any(allowed[action] for action in self.actions)
        signals = {
            MOVES: circuit.negation(self._takes[None]),
            ESCAPES: circuit.any(escapes),
            STRAYS: self._strays(allowed),
            STALLS: circuit.both(self._takes[None], is_due),
            REACHES: circuit.any(reaches),
        }
        definitions = {f"{name}.{STEP}": formula for name, formula in signals.items()}
        guards = [circuit.implies(self._takes[action], allowed[action]) for action in self.actions]
        self._text = circuit.text(definitions | self._successors(), guards)

    def origin(self) -> str:
        """Each part's first value is the one at the origin."""
        flags = self._state_flags(0)
        return _declared(flags) + "".join(f"(assert (not {flag}))" for flag in flags)

    def step(self, number: int) -> str:
        choices = [self.taken.flag(value, number) for value in range(1, self.taken.size)]
        signals = [f"{name}.{number}" for name in SIGNALS]
        return (
            _declared([*choices, *signals, *self._state_flags(number + 1)])
            + f"(assert ((_ at-most 1) false {' '.join(choices)}))"
            + self._text.replace(STEP, str(number)).replace(_NEXT, str(number + 1))
        )

    def _state_flags(self, number: int) -> list[str]:
        unknowns = [register.unknown for register in self._registers]
        return [each.flag(value, number) for each in unknowns for value in range(1, each.size)]

    def _register(self, values: Iterable[Hashable]) -> _Register:
        values = list(values)
        unknown = Unknown(f"r{len(self._registers)}", len(values))
        self._registers.append(_Register(unknown, self._circuit.choice(unknown, values), {}))
        return self._registers[-1]

    def _lowering(self, action: Action, outcome: dict[str, Symbolic]) -> Lowering:
        named = parameters(self._space.model.rules[type(action)], action)
        return Lowering(self._operators, self._state, named, outcome)

    def _allowed(self) -> dict[Action, Formula]:
        """The rules' guards, and the same limits as in `Space.enabled`."""
        circuit, origin = self._circuit, self._vocabulary.origin
        may_crash = self._allowance(CRASH, origin.crashes)
        may_pause = self._allowance(Commit(), origin.checkpoints)
        allowed = {}
        for action in self._vocabulary.actions():
            guards = self._space.model.rules[type(action)].guards
            allowed[action] = circuit.all(map(self._lowering(action, {}).holds, guards))
            if isinstance(action, Pause):
                allowed[action] = circuit.both(allowed[action], may_pause)
        if CRASH in allowed:
            is_running = circuit.any(each for action, each in allowed.items() if action != CRASH)
            allowed[CRASH] = circuit.all([allowed[CRASH], may_crash, is_running])
        all_started = TRUE
        others = [action for action in allowed if not isinstance(action, Start)]
        for action in [*self._space.restarts, *others]:
            guard, allowed[action] = allowed[action], circuit.both(allowed[action], all_started)
            if isinstance(action, Start):
                all_started = circuit.both(all_started, circuit.negation(guard))
        return allowed

    def _allowance(self, action: Action, most: int) -> Formula:
        """Counts the action down from `most`, and returns the condition that some are left."""
        left = self._register(range(most, -1, -1))
        left.writes[action] = self._circuit.lift(lambda number: max(number - 1, 0), left.now)
        return self._circuit.where(left.now)

    def _effect(self, action: Action) -> tuple[Formula, dict[Cell, Symbolic]]:
        """The condition that the callback's outcome is known, and the cells after the action."""
        rule = self._space.model.rules[type(action)]
        is_known, outcome = self._outcome(action) if rule.outcome else (TRUE, {})
        lowering = self._lowering(action, outcome)
        changes: dict[Cell, Symbolic] = {}
        for update in rule.updates:
            changes |= lowering.assignments(update, self._workers)
        return is_known, changes

    def _outcome(self, action: Action) -> tuple[Formula, dict[str, Symbolic]]:
        circuit = self._circuit
        known = self._vocabulary.outcomes.get(action, {})
        cases = [(cue, known[cue], self._is_cue(action, cue)) for cue in known]
        sent = circuit.merge((outcome.sent, formula) for _, outcome, formula in cases)
        requested = circuit.merge((outcome.requested, formula) for _, outcome, formula in cases)
        remembered = dict(self._state[rules.memory, (action.worker,)])
        for stage in {cue.stage for cue in known} & remembered.keys():
            remembered[stage] = circuit.merge((outcome.vertex, f) for _, outcome, f in cases)
        return circuit.any(formula for _, _, formula in cases), {
            rules.sent.name: parts.split_choice(circuit, Sort.MESSAGES, sent),
            rules.requested.name: parts.split_choice(circuit, Sort.CLAIMS, requested),
            rules.remembered.name: remembered,
        }

    def _is_cue(self, action: Action, cue: Cue) -> Formula:
        circuit, at = self._circuit, (action.worker,)
        vertex = part_of(Sort.MEMORY, self._state[rules.memory, at], cue.stage)
        conditions = [vertex.get(cue.vertex, FALSE)]
        if isinstance(action, Receive):
            channel = Channel(action.edge, action.sender, action.worker)
            oldest = circuit.lift(
                lambda queue: (queue[0].pointstamp.time, queue[0].payload),
                self._state[rules.network, ()][channel],
            )
            conditions.append(oldest.get((cue.time, cue.payload), FALSE))
        elif isinstance(action, Feed):
            feeding = circuit.lift(
                lambda script: next(each for stage, each in script if stage == cue.stage),
                self._state[rules.script, at][WHOLE],
            )
            claim = self._state[rules.claims, at][Claim(cue.stage, None, cue.time)]
            conditions += [feeding.get(cue.payload, FALSE), circuit.where(claim)]
        return circuit.all(conditions)

    def _write(self, action: Action, changes: dict[Cell, Symbolic]) -> list[Formula]:
        """Notes the parts that the action changes. Returns that each stays in the vocabulary."""
        fits = []
        for cell, value in changes.items():
            sort, registers = cell[0].sort, self._parts[cell]
            for key in dict.fromkeys([*registers, *value]):
                old, new = part_of(sort, self._state[cell], key), part_of(sort, value, key)
                if new != old:
                    fits.append(self._circuit.where(new, old.__contains__))
                    if key in registers:
                        registers[key].writes[action] = new
        return fits

    def _strays(self, allowed: dict[Action, Formula]) -> Formula:
        """Sleep sets. An action that was passed over for a later one sleeps until a dependent one.

        To take it sooner would give a schedule whose class has an earlier member.
        """
        circuit, are_dependent = self._circuit, self._space.equivalence.are_dependent
        strays = []
        for place, action in enumerate(self.actions):
            if all(are_dependent(action, later) for later in self.actions[place + 1 :]):
                continue
            asleep = self._register([False, True])
            passed_over = circuit.truth(circuit.any([asleep.now[True], allowed[action]]))
            for other_place, other in enumerate(self.actions):
                if are_dependent(action, other):
                    asleep.writes[other] = {False: TRUE}
                elif other_place > place:
                    asleep.writes[other] = passed_over
            strays.append(circuit.both(self._takes[action], asleep.now[True]))
        return circuit.any(strays)

    def _successors(self) -> dict[str, Formula]:
        circuit, definitions = self._circuit, {}
        for unknown, now, writes in self._registers:
            for index, value in list(enumerate(now))[1:]:
                ways: dict[Formula, list[Formula]] = {}
                for action, is_taken in self._takes.items():
                    ways.setdefault(writes.get(action, now).get(value, FALSE), []).append(is_taken)
                definitions[unknown.flag(index, _NEXT)] = circuit.any(
                    circuit.both(circuit.any(takers), formula) for formula, takers in ways.items()
                )
        return definitions


def _declared(names: Iterable[Any]) -> str:
    return "".join(f"(declare-const {name} Bool)" for name in names)
