"""The strategy: one schedule for each class of equivalent interleavings, replayed on the bench."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from random import Random

from pointstamp.recovery.options import MODES
from pointstamp_checker.bench import Bench
from pointstamp_checker.choosers import no_preference
from pointstamp_checker.schedule import Setting
from pointstamp_checker.solver import bounds
from pointstamp_checker.solver.circuit import UnencodableError
from pointstamp_checker.solver.replay import replay
from pointstamp_checker.solver.search import FailingScheduleError, Search
from pointstamp_checker.solver.space import ModelFailedError, Space
from pointstamp_checker.solver.unrolling import Question, UnknownError
from pointstamp_checker.solver.vocabulary import Vocabulary
from pointstamp_checker.solver.windows import WINDOW, length_of_a_run, random_window
from pointstamp_checker.strategies.seeded import Biased
from pointstamp_checker.strategies.trial import Trial, random_setting
from pointstamp_spec.actions import Action

TINY = 24
"""An instance is enumerated whole if no trial walk through it has more steps than this..."""
MOST_CLASSES = 5_000
"""...until it proves to have more classes than this."""

_WALKS_PER_INSTANCE = 20
_WALKS_PER_WINDOW = 5
_ANSWERS_PER_WINDOW = 12
_WINDOW_EFFORT = 3_000_000


@dataclass(frozen=True)
class Classes:
    flow: str
    reached: int
    """How many distinct classes the solver's schedules were in, as replayed."""
    is_complete: bool
    """Whether Z3 proved that the bound has no other class."""
    bound: str
    unknowns: int
    """How often the solver gave up."""


class Enumeration:
    def __init__(self, bench: Bench, random: Random) -> None:
        self._bench = bench
        self._random = random
        self._crashes = bench.conditions.crashes
        self._spaces: dict[Setting, Space] = {}
        self._lengths: dict[Setting, int] = {}
        self._reached: set[tuple[Setting, bytes]] = set()
        self._is_complete = False
        self._unknowns = 0
        self._bound = "no schedule yet"

    def trials(self) -> Iterator[Trial]:
        """Ends only if the enumeration is complete. Raises `OutOfTimeError` at the deadline."""
        yield from self._unless_unknown(self._whole())
        while not self._is_complete:
            self._bound = f"windows of {WINDOW} steps in random runs"
            is_fruitless = True
            for trial in self._unless_unknown(self._window()):
                is_fruitless = False
                yield trial
            if is_fruitless:
                # If the model cannot run this flow, an ordinary run lets the monitors say why.
                setting = random_setting(self._bench.scenario, self._random)
                yield Trial("random", self._bench, self._bench.run(setting, Biased(self._random)))

    def summary(self) -> Classes:
        name = self._bench.scenario.name
        return Classes(name, len(self._reached), self._is_complete, self._bound, self._unknowns)

    def _unless_unknown(self, trials: Iterator[Trial]) -> Iterator[Trial]:
        try:
            yield from trials
        except (UnknownError, UnencodableError, ModelFailedError):
            self._unknowns += 1

    def _whole(self) -> Iterator[Trial]:
        setting = Setting(checkpoints="snapshot" if self._crashes else None)
        space = self._space(setting)
        vocabulary = Vocabulary(space, space.origin(self._crashes, int(self._crashes > 0)))
        steps = vocabulary.longest_run(TINY, _WALKS_PER_INSTANCE, self._random)
        if steps is None:
            return
        self._bound = bounds.describe(setting, self._bench.scenario.workers, self._crashes, None)
        run = partial(replay, self._bench, setting, (), then=no_preference, random=self._random)
        were_all_followed = True
        try:
            for schedule in Search(vocabulary, steps, self._random, to_the_end=True).classes():
                trial, last_step = run(schedule)
                were_all_followed &= last_step is not None
                yield self._counted(trial)
                if len(self._reached) > MOST_CLASSES:
                    return
        except FailingScheduleError as error:
            failing = error.schedule
        else:
            self._is_complete = were_all_followed
            return
        yield self._counted(run(failing).trial)

    def _window(self) -> Iterator[Trial]:
        random = self._random
        setting = random_setting(self._bench.scenario, random)
        crashes = self._crashes if random.random() < 0.75 else 0
        if crashes:
            setting = setting._replace(checkpoints=random.choice(MODES))
        space = self._space(setting)
        if setting not in self._lengths:
            self._lengths[setting] = length_of_a_run(space, random)
        approach, origin = random_window(space, self._lengths[setting], crashes, random)
        vocabulary = Vocabulary(space, origin)
        vocabulary.explore(WINDOW, _WALKS_PER_WINDOW, random)
        search = Search(vocabulary, WINDOW, random, effort=_WINDOW_EFFORT)
        for _ in range(_ANSWERS_PER_WINDOW):
            answer = search.sample(Question.CLASS)
            if answer is None:
                return
            search.exclude(answer)
            trial, _ = replay(self._bench, setting, approach, answer, Biased(random), random)
            yield self._counted(trial)

    def _counted(self, trial: Trial) -> Trial:
        setting, moves = trial.run.setting, trial.run.schedule.moves
        actions = [move for move in moves if isinstance(move, Action)]
        self._reached.add((setting, self._space(setting).equivalence.class_of(actions)))
        return trial

    def _space(self, setting: Setting) -> Space:
        if setting not in self._spaces:
            model = self._bench.model(setting)
            self._spaces[setting] = Space(model, self._bench.conditions.deadline)
        return self._spaces[setting]
