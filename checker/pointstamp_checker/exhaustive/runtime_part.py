"""The runtime's part of a row: its workers, its progress channels and its supervisor.

A step here does what it does in a `SimulatedCluster` or a `RecoveringSystem`, except that an
announcement waits in its channel, and not in its receiver, until it is learnt.
"""

from collections.abc import Callable
from functools import cache
from itertools import permutations

from pointstamp_checker.exhaustive.rows import Draft, Layout
from pointstamp_checker.exhaustive.shelf import NOTHING, Shelf
from pointstamp_checker.exhaustive.sound_disk import SoundDisk
from pointstamp_checker.exhaustive.workers import Doings, Workers, sort_in_place
from pointstamp_checker.history import Event, Released, Resumed
from pointstamp_checker.moves import Ask
from pointstamp_checker.schedule import Setting
from pointstamp_checker.systems.observed import ObservedRecoverableCore, new_cores
from pointstamp_checker.systems.supervision import Supervision
from pointstamp_spec.actions import Action, Commit, Crash, Learn, Pause, Publish, Recover
from pointstamp_spec.program import Program


class RuntimePart:
    """For a job without checkpoints."""

    def __init__(self, program: Program, layout: Layout) -> None:
        self.workers = Workers()
        self.channels: Shelf[tuple[int, ...]] = Shelf()
        self._program = program
        self._indices = range(program.workers)
        self.core_places = [layout.place() for _ in self._indices]
        self.channel_places = {pair: layout.place() for pair in permutations(self._indices, 2)}
        """By sender and receiver."""

    def start(self, draft: Draft) -> list[Event]:
        for place, core in zip(self.core_places, new_cores(self._program), strict=True):
            core.offer_scripts(self._program)
            draft[place] = self.workers.put_new(core)
        return self._start_vertices(draft)

    def announced(self, draft: Draft, sender: int, receiver: int) -> tuple[int, ...]:
        return self.channels.get(draft[self.channel_places[sender, receiver]], ())

    def offered(self, draft: Draft, worker: int) -> list[Action]:
        """A worker's enabled actions."""
        senders = [q for q in self._indices if q != worker and self.announced(draft, q, worker)]
        own = self.workers.offered(draft[self.core_places[worker]])
        return [*own, *(Learn(worker, sender) for sender in senders)]

    def take(self, draft: Draft, move: Action | Ask) -> list[Event]:
        place = self.core_places[move.worker]
        if isinstance(move, Learn):
            oldest, *others = self.announced(draft, move.sender, move.worker)
            self._set_channel(draft, move.sender, move.worker, tuple(others))
            draft[place], doings = self.workers.learn(draft[place], oldest)
        else:
            draft[place], doings = self.workers.take(draft[place], move)
        return self._carry(draft, move.worker, doings)

    def _start_vertices(self, draft: Draft) -> list[Event]:
        cores = [self.workers.cores[draft[place]] for place in self.core_places]
        starts = [start for core in cores for start in core.starts()]
        return [event for start in starts for event in self.take(draft, start)]

    def _carry(self, draft: Draft, sender: int, doings: Doings) -> list[Event]:
        for receiver, envelope in doings.deliveries:
            place = self.core_places[receiver]
            draft[place] = self.workers.deliver(draft[place], envelope)
        for receiver in self._indices if doings.announcement else ():
            if receiver != sender:
                longer = (*self.announced(draft, sender, receiver), doings.announcement)
                self._set_channel(draft, sender, receiver, longer)
        return list(doings.events)

    def _set_channel(self, draft: Draft, sender: int, to: int, queue: tuple[int, ...]) -> None:
        draft[self.channel_places[sender, to]] = self.channels.put_value(queue)


class RecoveringPart(RuntimePart):
    def __init__(self, program: Program, setting: Setting, layout: Layout) -> None:
        super().__init__(program, layout)
        self._setting = setting
        self._supervisions: Shelf[Supervision] = Shelf()
        self._place = layout.place(is_live=False)
        self._asking_place = layout.place()
        self._asked_places = [layout.place() for _ in self._indices]
        """What has been asked is kept apart from the supervisor, which then has fewer states."""
        self._is_finished = cache(self._asks_no_more)
        self._call = cache(self._call_on_copy)
        self._restore = cache(self._restore_core)

    def start(self, draft: Draft) -> list[Event]:
        supervision = Supervision(self._program, self._setting)
        supervision.disk = SoundDisk()  # type: ignore[assignment]
        draft[self._place] = self._supervisions.put(supervision)
        events = [event for worker in self._indices for event in self._recover(draft, worker)]
        events += self._supervise(draft, Supervision.publish)
        return [event for event in events if not isinstance(event, (Resumed, Released))]

    def down(self, draft: Draft) -> list[int]:
        return [worker for worker, place in enumerate(self.core_places) if not draft[place]]

    def asked(self, draft: Draft) -> list[Action]:
        """What the supervisor can do, and what it has asked the workers to."""
        pauses = [Pause(worker) for worker, place in enumerate(self._asked_places) if draft[place]]
        return [*pauses, *self._supervisions[draft[self._place]].enabled()]

    def can_ask(self, draft: Draft) -> bool:
        return not draft[self._asking_place]

    def take(self, draft: Draft, move: Action | Ask) -> list[Event]:
        match move:
            case Crash(victim):
                for place in (*self.core_places, *self.channel_places.values()):
                    draft[place] = NOTHING
                self._set_asking(draft, False)
                return self._supervise(draft, Supervision.crash, victim)
            case Recover(worker):
                events = self._recover(draft, worker)
            case Ask():
                self._set_asking(draft, True)
                return []
            case Commit():
                events = self._supervise(draft, Supervision.commit)
                self._set_asking(draft, False)
            case Publish():
                events = self._supervise(draft, Supervision.publish)
            case _:
                if isinstance(move, Pause):
                    draft[self._asked_places[move.worker]] = False
                events = super().take(draft, move)
        # Its own worker goes first, so that a step seldom has to read another's place.
        is_done = all(self._is_done(draft, each) for each in (max(move.worker, 0), *self._indices))
        if is_done and self.can_ask(draft) and not self._is_finished(draft[self._place]):
            self._set_asking(draft, True)
        return events

    def _set_asking(self, draft: Draft, is_asking: bool) -> None:
        for place in (self._asking_place, *self._asked_places):
            draft[place] = is_asking

    def _asks_no_more(self, number: int) -> bool:
        supervision = self._supervisions.copy(number)
        supervision.note_all_done()
        return Pause(0) not in supervision.enabled()

    def _is_done(self, draft: Draft, worker: int) -> bool:
        number = draft[self.core_places[worker]]
        return number != NOTHING and self.workers.cores[number].is_done

    def _carry(self, draft: Draft, sender: int, doings: Doings) -> list[Event]:
        if doings.reports:
            self._supervise(draft, self._hear, sender, doings.reports)
        return super()._carry(draft, sender, doings)

    def _recover(self, draft: Draft, worker: int) -> list[Event]:
        events = []
        if len(self.down(draft)) == len(self._indices):
            events = self._supervise(draft, Supervision.resume)
        draft[self.core_places[worker]] = self._restore(draft[self._place], worker)
        if self.down(draft):
            return events

        cores = [self.workers.cores.copy(draft[place]) for place in self.core_places]
        supervision = self._supervisions.copy(draft[self._place])
        counts = supervision.admit(core.holdings() for core in cores)  # type: ignore[attr-defined]
        program = supervision.remaining_program()
        draft[self._place] = self._supervisions.put(supervision)
        for place, core in zip(self.core_places, cores, strict=True):
            assert isinstance(core, ObservedRecoverableCore)
            effects = core.begin(counts)
            core.offer_scripts(program)
            draft[place], doings = self.workers.settle(core, effects)
            events += self._carry(draft, core.worker, doings)
        return events + self._start_vertices(draft)

    def _restore_core(self, number: int, worker: int) -> int:
        core = self._supervisions[number].restore(worker)
        # Copies of a core share its record of key groups, which only rescaling reads.
        core.routed.load({}, holders=list(core.plan.stages))
        return self.workers.put_new(core)

    def _supervise(self, draft: Draft, act: Callable[..., None], *arguments: int) -> list[Event]:
        draft[self._place], events = self._call(draft[self._place], act, *arguments)
        return list(events)

    def _call_on_copy(
        self, number: int, act: Callable[..., None], *arguments: int
    ) -> tuple[int, tuple[Event, ...]]:
        supervision = self._supervisions.copy(number)
        act(supervision, *arguments)
        self.workers.steps += 1
        events = tuple(supervision.take_events())
        return self._supervisions.put(supervision), events

    def _hear(self, supervision: Supervision, worker: int, reports: int) -> None:
        for effect in self.workers.reports[reports]:
            supervision.hear(worker, effect)
        # A commit takes the snapshots by worker, whichever came first.
        sort_in_place(supervision._supervisor.coordinator.snapshots)
