"""The partial-order reduction: a worker puts off learning for as long as that makes no difference.

To learn early is not safe, since a faulty runtime may offer a notification only until it has. To
learn late is safe if learning shows nothing, enables and disables nothing, and commutes with all
else that the worker could do. None of that is taken from the rules, which a fault would break: the
worker itself is asked. Only a delivery and a pause are assumed to commute with learning.
"""

from functools import cache

from pointstamp_checker.exhaustive.workers import SILENCE, Workers
from pointstamp_spec.actions import Pause

Inbox = tuple[tuple[int, ...], ...]
"""The announcements that await a worker, from each sender, oldest first."""


class Postponing:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self.can_wait = cache(self._can_wait)
        self._is_idle = cache(self._makes_no_difference)

    def _can_wait(self, core: int, inbox: Inbox) -> bool:
        """Whether learning can wait, however many of these are learnt, and in whatever order."""
        oldest = [queue[0] for queue in inbox if queue]
        for sender, queue in enumerate(inbox):
            if not queue:
                continue
            others = tuple(each for each in oldest if each != queue[0])
            if not self._is_idle(core, queue[0], others):
                return False
            rest = (*inbox[:sender], queue[1:], *inbox[sender + 1 :])
            if not self.can_wait(self._workers.learn(core, queue[0])[0], rest):
                return False
        return True

    def _makes_no_difference(self, core: int, announcement: int, others: tuple[int, ...]) -> bool:
        workers = self._workers
        try:
            wiser, doings = workers.learn(core, announcement)
            if doings != SILENCE or workers.offered(wiser) != workers.offered(core):
                return False
            actions = [each for each in workers.offered(core) if not isinstance(each, Pause)]
            pairs = [(workers.take(core, each), workers.take(wiser, each)) for each in actions]
            pairs += [(workers.learn(core, each), workers.learn(wiser, each)) for each in others]
            return all(
                did == does and workers.learn(ignorant, announcement) == (informed, SILENCE)
                for (ignorant, did), (informed, does) in pairs
            )
        except Exception:
            return False  # The search will take the step that fails, and report it.
