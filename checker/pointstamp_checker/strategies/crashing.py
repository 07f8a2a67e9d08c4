"""Schedules with checkpoints, crashes and disk faults among the other moves."""

from collections.abc import Iterator, Sequence
from random import Random

from pointstamp.recovery.options import MODES
from pointstamp_checker.bench import Bench
from pointstamp_checker.choosers import Chooser, Fair, Following
from pointstamp_checker.moves import DISK_FAULTS, Ask, DiskFault, Move
from pointstamp_checker.schedule import Setting
from pointstamp_checker.strategies.seeded import BUDGETS, Biased
from pointstamp_checker.strategies.trial import Trial, random_setting
from pointstamp_spec.actions import SUPERVISOR, Commit, Crash, Publish, Recover, RecoveryAction

Cue = int | type[Move] | Move
"""Let this many steps pass; or wait for a move of this kind; or take this move now."""

# A snapshot, a commit or a recovery has up to about this many disk operations.
_OPERATIONS = 28
_FAULTS = {"worker": 3, "supervisor": 2, **dict.fromkeys(DISK_FAULTS, 1)}


class Disturbed:
    """Follows its cues, and leaves every other step to another chooser."""

    def __init__(self, cues: Sequence[Cue], choose: Chooser, hurries: bool = False) -> None:
        """If it `hurries`, then while it waits for a kind of move, the checkpoint goes first."""
        self._hurries = hurries
        self._cues = list(reversed(cues))
        self._choose = choose
        self._waited = 0

    def __call__(self, enabled: Sequence[Move]) -> Move | None:
        while self._cues and self._cues[-1] == self._waited:
            self._cues.pop()
            self._waited = 0
        if not self._cues:
            return self._choose(enabled)
        cue = self._cues[-1]
        if not isinstance(cue, int | type):
            self._cues.pop()
            return cue
        if self._hurries and isinstance(cue, type):
            enabled = [move for move in enabled if isinstance(move, RecoveryAction)] or enabled
        move = self._choose(enabled)
        if isinstance(cue, int):
            self._waited += 1
        elif isinstance(move, cue):
            self._cues.pop()
        return move


def first_crash(bench: Bench) -> Trial:
    """A checkpoint a third of the way through a fair run, and a crash soon after."""
    cues: list[Cue] = [_length(bench) // 3, Ask(), Commit, Crash(SUPERVISOR)]
    return Trial(
        "crash", bench, bench.run(Setting(checkpoints="snapshot"), Disturbed(cues, Fair()))
    )


def crash_trials(bench: Bench, random: Random) -> Iterator[Trial]:
    while True:
        setting = random_setting(bench.scenario, random)._replace(
            checkpoints=random.choice(MODES),
            budget=random.choice(BUDGETS) if random.random() < 0.25 else None,
        )
        length = _length(bench) * (1 if setting.budget is None else 2)
        crashes = random.randint(1, bench.conditions.crashes)
        cues = random_cues(length, bench.scenario.workers, crashes, random)
        choose = Disturbed(cues, Biased(random), hurries=random.random() < 0.5)
        yield Trial("crash", bench, bench.run(setting, choose))


def at_every_point(bench: Bench, trial: Trial, random: Random, start: int = 0) -> Iterator[Trial]:
    """For each step from `start` on, the same run with a crash in its place, and another ending.

    The ending has one more checkpoint. Apply this to its results for every pair of crashes.
    """
    setting, moves, _ = trial.run.schedule
    for point in range(start, len(moves)):
        crash = Crash(random.randrange(SUPERVISOR, bench.scenario.workers))
        ending = Disturbed([random.randrange(_length(bench)), Ask()], Biased(random))
        following = Following([*moves[:point], crash])

        def choose(
            enabled: Sequence[Move], first: Chooser = following, then: Chooser = ending
        ) -> Move | None:
            return first(enabled) or then(enabled)

        yield Trial("crash", bench, bench.run(setting, choose))


def random_cues(length: int, workers: int, crashes: int, random: Random) -> list[Cue]:
    """Most faults hide near a checkpoint or a recovery, so most crashes are put there."""
    # The first checkpoint of a run leaves no log, and has all its keyed state to write.
    rounds = [random.choice([0, 1, 1, 2, 2, 3]) for _ in range(crashes)]
    longest = max(2 * length // (sum(rounds) + crashes), 2)
    mix = random_mix(random)
    cues: list[Cue] = []
    for checkpoints in rounds:
        for number in range(checkpoints):
            cues += [random.randrange(longest), Ask()]
            if number + 1 < checkpoints or random.random() < 0.7:
                cues.append(Commit if random.random() < 0.7 else Publish)
        cues.append(random.randrange(random.choice([1, 4, longest])))
        cues += _fault(random.choices(list(mix), list(mix.values()))[0], workers, random)
    return cues


def random_mix(random: Random) -> dict[str, float]:
    """Which kinds of fault one run has at all, and how often.

    Some faults of the runtime need the same misfortune twice, which an even mix seldom gives.
    """
    kinds = random.sample(list(_FAULTS), random.choice([1, 2, 3, len(_FAULTS)]))
    return {kind: _FAULTS[kind] * 4 ** random.random() for kind in kinds}


def _fault(kind: str, workers: int, random: Random) -> list[Cue]:
    if kind not in DISK_FAULTS:
        return [Crash(SUPERVISOR if kind == "supervisor" else random.randrange(workers))]
    after = random.randrange(random.choice([4, _OPERATIONS, 2 * _OPERATIONS]))
    return [DiskFault(kind, after, random.randrange(1000)), Recover]


def _length(bench: Bench) -> int:
    return len(bench.baseline.steps) if bench.baseline else 20
