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
        """The others end an epoch that one worker has yet to end."""
        self._withhold(Notify, random)

    def crowd(self, random: Random) -> None:
        self._withhold(Receive, random)

    def lag(self, random: Random) -> None:
        self._wait_for_straggler(self.job, random)
        self._check()
