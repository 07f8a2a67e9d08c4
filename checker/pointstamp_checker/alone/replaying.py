"""Running a schedule of the model alone again."""

from collections.abc import Sequence
from typing import NamedTuple

from pointstamp_checker.alone import claims, searching
from pointstamp_checker.alone.files import Stored
from pointstamp_checker.alone.flows import FlowSubject
from pointstamp_checker.alone.judging import explain, judged, run_to_the_end
from pointstamp_checker.alone.subject import Move, Node, Subject


class _Following:
    """Takes the listed moves, up to the first that is not enabled. A flow then ends fairly."""

    def __init__(self, subject: Subject, moves: Sequence[Move]) -> None:
        self._subject = subject
        self._moves = moves
        self._finish = searching.fairly(subject) if isinstance(subject, FlowSubject) else None
        self.followed = 0
        self.alternatives: list[str] | None = None
        """What was enabled where a listed move was not."""

    def __call__(self, node: Node) -> Move | None:
        subject = self._subject
        if self.alternatives is None and self.followed < len(self._moves):
            if subject.allows(node, move := self._moves[self.followed]):
                self.followed += 1
                return move
            self.alternatives = [subject.describe(node, each) for each in subject.moves(node)]
        return self._finish(node) if self._finish else None


class Outcome(NamedTuple):
    stale: tuple[int, Move, list[str]] | None
    """The number of a step that was not enabled, that step, and those that were."""
    lines: list[str]
    is_violated: bool


def replay_alone(stored: Stored) -> Outcome:
    change, subject, moves, claim, properties, max_steps = stored
    following = _Following(subject, moves)
    run = searching.run(subject, following, len(moves), [claim])
    if claim not in run.findings and isinstance(subject, FlowSubject):
        following = _Following(subject, moves)
        run = run_to_the_end(subject, following, max_steps, judged(properties))
    stale = None
    if following.alternatives is not None:
        stale = following.followed + 1, moves[following.followed], following.alternatives

    if claim in run.findings:
        return Outcome(stale, [explain(run.findings[claim], change)], True)
    violated = claims.property_of(claim)
    for other in [each for name, each in run.findings.items() if name in judged(properties)]:
        remark = f"The saved violation was of {violated}. This is another."
        return Outcome(stale, [remark, explain(other, change)], True)
    text = f"The violation of {violated} did not recur in {len(run.moves):,} steps, under {change}."
    return Outcome(stale, [text], False)
