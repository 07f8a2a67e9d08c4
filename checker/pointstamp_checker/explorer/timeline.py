"""The steps of the current run, each with the steps that sent what arrives in it."""

from collections.abc import Sequence

from pointstamp_checker.explorer.frames import Frame
from pointstamp_checker.explorer.naming import action_of, id_of, kind_of, stage_of, worker_of
from pointstamp_checker.explorer.views import CauseView, StepView
from pointstamp_checker.pictures.spacetime import Post
from pointstamp_checker.typesetting.values import cut
from pointstamp_spec.plan import Plan

_LONGEST_TEXT = 600


class Timeline:
    """A row depends only on the steps before it, so each frame's is worked out once."""

    def __init__(self) -> None:
        self._rows: dict[Frame, StepView] = {}
        self._post = Post(0)
        self._posted: Frame | None = None

    def rows(self, frames: Sequence[Frame], plan: Plan | None, workers: int) -> list[StepView]:
        """`frames` begin with the start, which has no row."""
        if len(frames) > 1 and frames[-1] not in self._rows:
            posted, self._posted = self._posted, None
            if posted is None or posted not in frames[posted.number : posted.number + 1]:
                self._post, posted = Post(workers), frames[0]
            for frame in frames[posted.number + 1 :]:
                causes = self._deliver(frame)
                if frame not in self._rows:
                    self._rows[frame] = _row(frame, plan, causes)
            self._posted = frames[-1]
        return [self._rows[frame] for frame in frames[1:]]

    def _deliver(self, frame: Frame) -> list[tuple[int, str]]:
        if frame.step is None:
            return []
        action = action_of(frame.move)
        causes = list(self._post.arriving(action))
        self._post.note(frame.number, action, frame.step)
        return causes


def _row(frame: Frame, plan: Plan | None, causes: list[tuple[int, str]]) -> StepView:
    return StepView(
        step=frame.number,
        id=id_of(frame.move),
        kind=kind_of(frame.move),
        worker=worker_of(frame.move),
        stage=stage_of(frame.move, plan),
        text=cut(frame.text, _LONGEST_TEXT),
        causes=[CauseView(step=step, kind=kind) for step, kind in causes],
        violates=frame.violates,
    )
