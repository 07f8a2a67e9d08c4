"""The state space: the first row, the choices in each, and where they lead."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from operator import itemgetter
from typing import NamedTuple

from pointstamp_checker import comparisons
from pointstamp_checker.bench import Bench
from pointstamp_checker.exhaustive.jury import Jury
from pointstamp_checker.exhaustive.model_part import ModelPart
from pointstamp_checker.exhaustive.postponing import Postponing
from pointstamp_checker.exhaustive.rows import Draft, Layout, Remembered, Row
from pointstamp_checker.exhaustive.runtime_part import RecoveringPart, RuntimePart
from pointstamp_checker.history import Event
from pointstamp_checker.monitors.determinism import Determinism
from pointstamp_checker.moves import Ask
from pointstamp_checker.schedule import Setting
from pointstamp_spec.actions import (
    SUPERVISOR,
    Action,
    Crash,
    Flush,
    Learn,
    Pause,
    Publish,
    Recover,
    Snapshot,
)


class Bounds(NamedTuple):
    in_flight: int
    """The most announcements on one channel, or 0 for any number."""
    crashes: int
    """Before each, one checkpoint may be asked for."""


class Transition:
    """A move, with all that is remembered of it."""

    __slots__ = ("in_model", "in_runtime", "move", "taken")

    def __init__(
        self, move: Action | Ask, in_runtime: Remembered[int], in_model: Remembered[int] | None
    ) -> None:
        self.move, self.in_runtime, self.in_model = move, in_runtime, in_model
        self.taken = 0


Choice = tuple[Transition, ...]
"""Moves that are taken together, with no state of the search between them."""


class Offer(NamedTuple):
    """What one worker can do."""

    callbacks: list[Choice]
    flush: Choice
    learns: list[Choice]
    learning_can_wait: bool


class Space:
    """Any method raises an exception if the runtime fails or breaks a property."""

    def __init__(self, bench: Bench, bounds: Bounds, reduces: bool) -> None:
        self.setting = Setting(checkpoints="snapshot" if bounds.crashes else None)
        self.transitions: dict[Action | Ask, Transition] = {}
        self.reduces = reduces
        self._bounds = bounds
        program = bench.scenario.program(self.setting)
        self._workers = range(program.workers)
        self._layout = layout = Layout()
        self._crashes_left, self._may_ask = layout.place(), layout.place()

        self._recovering = RecoveringPart(program, self.setting, layout) if bounds.crashes else None
        self.runtime = self._recovering or RuntimePart(program, layout)
        self.model = ModelPart(bench.model(self.setting), layout) if bench.uses_model else None
        monitors = bench.monitors(
            program, self.setting, Determinism(bench.scenario, bench.baseline)
        )
        self.jury = Jury(monitors, layout, self.model.work_places if self.model else ())
        self._postponing = Postponing(self.runtime.workers) if reduces else None

        self._offers = [Remembered(partial(self._offer, worker)) for worker in self._workers]
        self._agreements = [Remembered(partial(self._agree, worker)) for worker in self._workers]
        self._blockers = [Remembered(partial(self._full, worker)) for worker in self._workers]
        self._supervision = Remembered(self._supervise)
        self._compare = cache(self._compare_callbacks)
        can_hurry = reduces and bounds.crashes and self.model
        self.live_part = itemgetter(*layout.live) if can_hurry else None
        """Gives a row without its checkpoints, if `hurried` may be used."""

    @cached_property
    def first(self) -> Row:
        """Made once, since a job's checkpoints have a random name."""
        row = [0] * self._layout.width
        row[self._crashes_left], row[self._may_ask] = self._bounds.crashes, True
        self.jury.start(row, can_crash=bool(self._bounds.crashes))
        in_model = self._remembered(self.model.start) if self.model else None
        return self.take(
            tuple(row), (Transition(Ask(), self._remembered(self.runtime.start), in_model),)
        )

    def forget_counts(self) -> None:
        """For a helper process, which must not report again what was done before it began."""
        self.runtime.workers.steps = 0
        for transition in self.transitions.values():
            transition.taken = 0

    def take(self, row: Row, choice: Choice) -> Row:
        after = list(row)
        for transition in choice:
            transition.taken += 1
            written, observed = transition.in_runtime(after)
            for place, value in written:
                after[place] = value
            modelled = observed
            if transition.in_model:
                written, modelled = transition.in_model(after)
                for place, value in written:
                    after[place] = value
            if observed != modelled:
                self._compare(observed, modelled)
            if observed:
                self.jury.judge(after, observed, can_crash=bool(after[self._crashes_left]))
        return tuple(after)

    def choices(self, row: Row) -> tuple[list[Choice], list[Choice]]:
        """Those that a fair run must not put off for ever, and the disturbances."""
        if self._recovering is None:
            owed, disturbances = self._of_workers(row), []
        elif not all(row[place] for place in self.runtime.core_places):
            down = self._recovering.down(Draft(row))
            owed = [self._choice(Recover(worker)) for worker in down]
            disturbances = self._crashes(Draft(row))
        else:
            supervised, disturbances = self._supervision(row)[1]
            owed = self._of_workers(row) + supervised
        if not owed:
            self.jury.finish(row)
        return owed, disturbances if owed else []

    def hurried(self, row: Row) -> Choice | None:
        """A step that shares progress, if there is one. It stands for all the choices here.

        This is only for a row whose live part has been explored to the end, under any checkpoint.
        The runtime is then known to keep to the rules from here on, however progress is shared. By
        the rules, to share it sooner loses no callback, and a checkpoint sees only callbacks.
        """
        if not all(row[place] for place in self.runtime.core_places):
            return None
        offers = [offer(row)[1] for offer in self._offers]
        for offer in offers:
            if offer.learns:
                return offer.learns[0]
        flushes = [offer.flush for offer in offers if offer.flush]
        if flushes or row[self._crashes_left]:
            return flushes[0] if flushes else None
        # After the last crash, only the job's last checkpoint is taken, when nothing else is left.
        others = [each for offer in offers for each in offer.callbacks] + self._supervision(row)[1][
            0
        ]
        return next((each for each in others if isinstance(each[0].move, (Pause, Snapshot))), None)

    # The workers

    def _of_workers(self, row: Row) -> list[Choice]:
        offers = [offer(row)[1] for offer in self._offers]
        choices: list[Choice] = []
        for worker, offer in enumerate(offers):
            if self.model:
                self._agreements[worker](row)
            choices += offer.callbacks
            if not offer.learning_can_wait:
                choices += offer.learns
            if offer.flush:
                # A full channel makes room only if its receiver learns, and that may be put off.
                making_room = self._blockers[worker](row)[1]
                if all(offers[learn.move.worker].learning_can_wait for learn in making_room):
                    choices.append(making_room + offer.flush)
        return choices or [learn for offer in offers for learn in offer.learns]

    def _offer(self, worker: int, draft: Draft) -> Offer:
        offered = self.runtime.offered(draft, worker)
        callbacks = [self._choice(a) for a in offered if not isinstance(a, (Flush, Learn, Pause))]
        flush = self._choice(Flush(worker)) if Flush(worker) in offered else ()
        learns = [self._choice(action) for action in offered if isinstance(action, Learn)]
        if self._postponing is None:
            return Offer(callbacks, flush, learns, False)
        inbox = [self.runtime.announced(draft, q, worker) for q in self._workers if q != worker]
        core = draft[self.runtime.core_places[worker]]
        return Offer(callbacks, flush, learns, self._postponing.can_wait(core, tuple(inbox)))

    def _full(self, sender: int, draft: Draft) -> Choice:
        """The learning without which this worker has no room to flush."""
        return tuple(
            self._transition(Learn(receiver, sender))
            for receiver in self._workers
            if self._bounds.in_flight and receiver != sender
            if len(self.runtime.announced(draft, sender, receiver)) >= self._bounds.in_flight
        )

    # The supervisor, and what may befall it

    def _supervise(self, draft: Draft) -> tuple[list[Choice], list[Choice]]:
        assert self._recovering is not None
        asked = self._recovering.asked(draft)
        if self.model:
            state = self.model.state(draft)
            pauses = [each for each in asked if isinstance(each, Pause)]
            allowed = [each for each in pauses if self.model.model.allows(state, each)]
            comparisons.compare_enabled(
                asked, allowed + self.model.model.enabled(state, SUPERVISOR)
            )
        disturbances = self._crashes(draft)
        if disturbances and draft[self._may_ask] and self._recovering.can_ask(draft):
            disturbances += [self._choice(Ask(), Pause(worker)) for worker in self._workers]
        return [self._choice(action) for action in asked], disturbances

    def _crashes(self, draft: Draft) -> list[Choice]:
        """A crash stops every worker, so it does not matter whose it is."""
        victims = (SUPERVISOR, 0) if draft[self._crashes_left] else ()
        return [self._choice(Crash(victim)) for victim in victims]

    # Steps

    def _choice(self, *moves: Action | Ask) -> Choice:
        return tuple(map(self._transition, moves))

    def _transition(self, move: Action | Ask) -> Transition:
        if move not in self.transitions:
            in_model = None
            if self.model and not isinstance(move, Ask):
                in_model = self._remembered(partial(self.model.take, action=move))
            in_runtime = self._remembered(partial(self._take_in_runtime, move=move))
            self.transitions[move] = Transition(move, in_runtime, in_model)
        return self.transitions[move]

    def _remembered(self, step: Callable[[Draft], list[Event]]) -> Remembered[int]:
        return Remembered(lambda draft: self.jury.happenings.put_value(tuple(step(draft))))

    def _take_in_runtime(self, draft: Draft, move: Action | Ask) -> list[Event]:
        if isinstance(move, Ask):
            draft[self._may_ask] = False
        elif isinstance(move, Crash):
            draft[self._crashes_left] -= 1
            draft[self._may_ask] = True
        events = self.runtime.take(draft, move)
        if self.model and isinstance(move, Publish):
            published = self.model.model.step(self.model.state(draft), move).state
            comparisons.compare_files(self.model.model, published, events)
        return events

    # Conformance

    def _compare_callbacks(self, observed: int, modelled: int) -> None:
        happenings = self.jury.happenings
        comparisons.compare_callbacks(happenings.get(observed, ()), happenings.get(modelled, ()))

    def _agree(self, worker: int, draft: Draft) -> None:
        assert self.model is not None
        model, state = self.model.model, self.model.state(draft)
        core = self.runtime.workers.cores[draft[self.runtime.core_places[worker]]]
        comparisons.compare_frontiers(model, state, worker, core.status())
        offered = [a for a in self.runtime.offered(draft, worker) if not isinstance(a, Pause)]
        comparisons.compare_enabled(offered, model.enabled(state, worker))
