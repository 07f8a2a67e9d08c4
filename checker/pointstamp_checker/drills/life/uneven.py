"""Keys that move at the worst moments, which a life drawn at random seldom meets."""

from random import Random
from typing import ClassVar

from pointstamp_checker.drills.life.drill import MovingLifeDrill
from pointstamp_spec.actions import Notify, Receive

_UPSETS = ("outrun", "crowd", "lag")
_EPISODES = {
    ("outrun", "checkpoint", "rescale"): 1,
    ("outrun", "move_keys"): 1,
    ("crowd", "checkpoint", "rescale"): 1,
    ("crowd", "move_keys"): 2,
    ("lag", "checkpoint", "rescale"): 2,
}


class UnevenLifeDrill(MovingLifeDrill):
    """Each move begins with work that is half done: requests, queued messages or held output."""

    operations: ClassVar = {**MovingLifeDrill.operations, **dict.fromkeys(_UPSETS, 0)}
    worker_counts: ClassVar = (2, 3)
    at_least_once: ClassVar = 0.6

    @classmethod
    def draw(cls, random: Random) -> list[str]:
        names = ["launch"]
        for _ in range(3):
            names += random.choices(list(_EPISODES), list(_EPISODES.values()))[0]
        return names

    def outrun(self, random: Random) -> None:
        self._admit_epoch()
        self.tell("it does all that it can while one worker puts off its notifications")
        self.job.workers.withhold(Notify, random.randrange(len(self.job.cores)), random)
        self._check()

    def crowd(self, random: Random) -> None:
        self._admit_epoch()
        self.tell("it does all that it can while one worker puts off its messages")
        self.job.workers.withhold(Receive, random.randrange(len(self.job.cores)), random)
        self._check()

    def lag(self, random: Random) -> None:
        self._wait_for_straggler(self.job, random)
        self._check()

    def _admit_epoch(self) -> None:
        self.job.workers.horizons = [self._horizon] * len(self.job.cores)
        self._horizon += 1
