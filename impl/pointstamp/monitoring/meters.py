"""Worker cores that count their records and time their steps. Only a monitored job uses them."""

from collections import defaultdict
from time import monotonic
from typing import Any, Literal, TypeVar, cast

from pointstamp.worker.context import Sending
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Effect
from pointstamp_spec.actions import Action, Feed, Notify, Receive, Start

Meter = tuple[Literal["received", "sent", "busy"], str]
"""The records received over an edge, the records sent by a stage, or a stage's seconds."""

Core = TypeVar("Core", bound=WorkerCore)


class MeteredCore(WorkerCore):
    def __init__(self, *arguments: Any) -> None:
        self.meters: defaultdict[Meter, float] = defaultdict(int)
        super().__init__(*arguments)

    def take(self, action: Action) -> list[Effect]:
        if isinstance(action, Receive):
            _, batch = self.messages.peek((action.edge, action.sender))
            self.meters["received", action.edge] += len(batch)
            stage = self.plan.edges[action.edge].target.node
        elif isinstance(action, (Notify, Feed, Start)):
            stage = action.stage
        else:
            return super().take(action)
        began = monotonic()
        effects = super().take(action)
        self.meters["busy", stage] += monotonic() - began
        return effects

    def _send(self, stage: str, sendings: list[Sending]) -> list[Effect]:
        for _, _, batch in sendings:
            self.meters["sent", stage] += len(batch)
        return super()._send(stage, sendings)


def with_meters(kind: type[Core], is_wanted: bool) -> type[Core]:
    """Any kind of core, whether it is traced, recoverable, both or neither."""
    if not is_wanted:
        return kind
    if kind is WorkerCore:
        return cast(type[Core], MeteredCore)
    return type(f"Metered{kind.__name__}", (MeteredCore, kind), {})
