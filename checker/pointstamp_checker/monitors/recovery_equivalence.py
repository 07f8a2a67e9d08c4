"""A run with crashes publishes what a run without them does, and takes nothing back.

The witness is the run itself: with the rolled-back steps erased, the model without crashes must
be able to take the same steps, and its callbacks must do the same.
"""

from collections.abc import Hashable, Iterator

from pointstamp.errors import user_traceback
from pointstamp_checker.history import Acted, Committed, Event, Released, Resumed
from pointstamp_checker.modelled import disagreement, events_of
from pointstamp_checker.monitors.publication import Publication
from pointstamp_checker.moves import Move
from pointstamp_model import CopyError, Model, State
from pointstamp_spec import rules
from pointstamp_spec.actions import Action, Flush, Learn, Notify
from pointstamp_spec.properties import RECOVERY_EQUIVALENCE

_CAUSES = (
    "Does its checkpoint() leave out some state, or does it keep state outside itself, or read a "
    "clock or a random source?"
)


class RecoveryEquivalence(Publication):
    judges = RECOVERY_EQUIVALENCE

    def __init__(self, model: Model) -> None:
        """The model has the rules without recovery."""
        super().__init__()
        self._model = model
        self._witness: State | None = None
        self._seen: dict[str, bytes] = {}
        self._last_certain = 0
        self._has_used_checkpoint = False

    def key(self) -> Hashable:
        seen = frozenset(self._seen.items())
        return super().key(), self._work(), seen, self._last_certain, self._has_used_checkpoint

    def roll_back(self, surviving: list[Event]) -> None:
        try:
            self._witness = self._model.unstarted()
        except CopyError:
            return
        self._follow(surviving)

    def step(self, move: Move | None, events: list[Event]) -> None:
        super().step(move, events)
        self._follow(events)

    def observe(self, event: Event) -> None:
        if isinstance(event, Committed) and event.is_certain:
            self._last_certain = event.number
        elif isinstance(event, Resumed):
            if event.number < self._last_certain:
                raise self.breach(
                    "lost checkpoint",
                    f"Checkpoint {self._last_certain} had been committed, but {event}.",
                )
            self._last_certain = event.number
            self._has_used_checkpoint |= event.number > 0
        elif isinstance(event, Released):
            self._check_nothing_withdrawn(event)
        super().observe(event)

    def finish(self) -> None:
        super().finish()
        self.reached = self._has_used_checkpoint and self._witness is not None

    def _check_nothing_withdrawn(self, file: Released) -> None:
        seen = self._seen.get(file.output, b"")
        if file.content.startswith(seen):
            self._seen[file.output] = file.content
        # A power loss may take unsynced bytes, until the next publication puts them back.
        elif file.records is not None:
            raise self.breach(
                "withdrawn output",
                f"Bytes that a reader saw in output {file.output!r} have changed.",
            )

    # The witness

    def _work(self) -> Hashable:
        """Its state but for progress, all of which is made known before a notification."""
        if self._witness is None:
            return None
        read, workers = self._witness.read, range(self._model.program.workers)
        owned = (rules.script, rules.memory, rules.claims)
        return read(rules.network), tuple(read(each, w) for each in owned for w in workers)

    def _follow(self, events: list[Event]) -> None:
        try:
            for action, observed in _by_action(events):
                if self._witness is not None:
                    self._witness = self._take(self._witness, action, observed)
        except CopyError:
            self._witness = None

    def _take(self, state: State, action: Action, observed: list[Event]) -> State:
        if isinstance(action, Notify):
            state = self._with_all_progress_known(state, action.worker)
        if not self._model.allows(state, action):
            raise self.breach(
                "no witness", f"With the rolled-back steps erased, the rules forbid this: {action}."
            )
        try:
            step = self._model.step(state, action)
        except CopyError:
            raise
        except Exception as error:
            self._model.vouch()
            cause = user_traceback(error.with_traceback(None))
            raise self.breach(
                "witness failed",
                f"Only without the crash, this fails: {action}. {_CAUSES}\n{cause}",
            ) from None
        modelled = events_of(self._model.program.plan, action.worker, step)
        if found := disagreement(observed, modelled):
            self._model.vouch()
            raise self.breach(
                "other callbacks",
                f"With the crash, {found[0]}. Without it, {found[1]}. {_CAUSES}",
            )
        return step.state

    def _with_all_progress_known(self, state: State, worker: int) -> State:
        """Recovery rebuilds the views, so the run's own flushes and learns are no guide."""
        for sender in range(self._model.program.workers):
            for action in (Flush(sender), Learn(worker, sender)):
                while self._model.allows(state, action):
                    state = self._model.step(state, action).state
        return state


def _by_action(events: list[Event]) -> Iterator[tuple[Action, list[Event]]]:
    starts = [index for index, event in enumerate(events) if isinstance(event, Acted)]
    for start, end in zip(starts, [*starts[1:], len(events)], strict=False):
        acted = events[start]
        assert isinstance(acted, Acted)
        yield acted.action, events[start + 1 : end]
