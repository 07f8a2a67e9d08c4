"""What an explorer shows, as dictionaries and lists that are ready for JSON.

Records, names and times are text, and may hold any characters. Steps count from 1, and step 0 is
the start. The supervisor's number as a worker is -1. `is_new` marks what the last step changed.
"""

from typing import Literal, TypedDict


class ActionView(TypedDict):
    id: str
    """What `take` is given, like ``learn 0 1``. It names the same action in every state."""
    kind: str
    worker: int
    text: str
    stage: str | None
    edge: str | None
    is_disturbance: bool
    """Whether no run needs it, as with a crash or the beginning of a checkpoint."""
    is_forbidden: bool
    """Whether the runtime offers it although the rules do not."""


class PointView(TypedDict):
    """A pointstamp."""

    stage: str
    side: Literal["in", "out"]
    port: int
    time: str
    text: str


class CountView(PointView):
    count: int
    is_new: bool


class BeliefView(CountView):
    """A count in a worker's view, beside the true one. Either may be 0."""

    true_count: int


class MessageView(PointView):
    edge: str
    sender: int
    receiver: int
    records: str
    is_new: bool


class HopView(PointView):
    edge: str | None
    """The edge that led here. None at the start of a path, and through a vertex."""


class BlockerView(PointView):
    count: int
    true_count: int
    is_real: bool
    """If not, it is gone, and the worker has yet to hear so."""
    explanation: str
    path: list[HopView]
    """From this pointstamp to an input of the waiting vertex."""


class NotificationView(TypedDict):
    id: str
    worker: int
    stage: str
    time: str
    is_enabled: bool
    is_new: bool
    reasons: list[str]
    """Why it is not enabled, apart from the blockers."""
    blockers: list[BlockerView]
    """The nearest come first."""
    more_blockers: int
    """How many are left out. `why_not` leaves out none."""


class FrontierView(TypedDict):
    stage: str
    port: int
    times: list[str]
    """With none, the port will never receive again."""
    true_times: list[str]
    is_new: bool


class VertexView(TypedDict):
    stage: str
    state: list[str]
    """A line for each attribute, and each table of keyed state."""
    is_new: bool


class AnnouncementView(TypedDict):
    sender: int
    changes: list[CountView]
    is_new: bool


class WorkerView(TypedDict):
    worker: int
    status: Literal["running", "paused", "down", "done"]
    unfed: list[str]
    messages: list[MessageView]
    """Those on their way to it. Each channel's are in order."""
    capabilities: list[CountView]
    notifications: list[NotificationView]
    frontiers: list[FrontierView]
    vertices: list[VertexView]
    unsent: list[CountView]
    announcements: list[AnnouncementView]
    """Those that it has yet to learn, each sender's oldest first."""
    more_announcements: int
    counts: list[BeliefView]


class CheckpointView(TypedDict):
    is_on: bool
    """Whether the job takes checkpoints. The first crash or checkpoint switches them on."""
    commits: int
    crashes: int
    paused: list[int]
    saved: list[int]
    """The workers that have saved their images for the next checkpoint."""
    down: list[int]
    owes_output: bool
    durable: list[list[str]]
    """Each worker's image in the last checkpoint."""


class OutputView(TypedDict):
    output: str
    epoch: int
    records: str
    status: Literal["staged", "committed", "published"]
    """Without checkpoints, whatever reaches an output is published."""
    is_new: bool


class ChangeView(TypedDict):
    cell: str
    """A variable of the rules with its indices, like ``unsent[0]``."""
    removed: list[str]
    added: list[str]


class ValueView(TypedDict):
    role: Literal["parameter", "outcome", "abbreviation", "variable"]
    name: str
    symbol: str | None
    """In LaTeX. A variable has none."""
    lines: list[str]


class GuardView(TypedDict):
    text: str
    holds: bool


class RuleView(TypedDict):
    name: str
    """A key of `Explorer.rules`."""
    prose: str
    values: list[ValueView]
    """Its variables are those that the guards read and the step leaves alone."""
    guards: list[GuardView]
    """In the rule's order."""
    updates: list[ChangeView]


class ViolationView(TypedDict):
    property: str
    step: int
    explanation: str


class DifferenceView(TypedDict):
    subject: str
    worker: int | None
    stage: str | None
    model: str
    runtime: str


class CauseView(TypedDict):
    step: int
    kind: str
    """``message``, ``announcement`` or ``marker``."""


class StepView(TypedDict):
    """A row of the timeline, and of the space-time diagram."""

    step: int
    id: str
    kind: str
    worker: int
    stage: str | None
    text: str
    causes: list[CauseView]
    """The steps that sent what arrives in this one."""
    violates: list[str]


class BranchView(TypedDict):
    branch: int
    leaves_after: int
    """The last step that it shares with the branch that it came from."""
    first: str
    """The action with which it leaves."""
    steps: int
    is_current: bool


class SearchView(TypedDict):
    goal: str
    outcome: Literal["reached", "impossible", "unknown"]
    text: str
    """The outcome in a sentence, with the bound that it speaks of."""
    steps: int
    """How many were taken."""


class View(TypedDict):
    """All about one moment."""

    at: int
    """Names this moment in the tree of runs, so that `take` can refuse a stale choice."""
    step: int
    steps: int
    """The length of the current run, with the steps that can be redone."""
    status: Literal["running", "ended", "failed"]
    last: StepView | None
    printed: str
    """What the flow printed in the last step."""
    situations: list[str]
    """The goals that the last step meets."""
    actions: list[ActionView]
    workers: list[WorkerView]
    """Empty where there is no model of a flow; a note then says why."""
    checkpoint: CheckpointView
    outputs: list[OutputView]
    changes: list[ChangeView]
    rule: RuleView | None
    violations: list[ViolationView]
    """The first of each property, up to this step."""
    differences: list[DifferenceView]
    notes: list[str]


class NamedView(TypedDict):
    name: str
    description: str


class AboutView(TypedDict):
    """What no step changes."""

    name: str
    workers: int
    setting: str
    inputs: dict[str, list[str]]
    mutant: str | None
    rules: str | None
    """How the rules are changed. If they are, the model runs alone."""
    mutants: list[NamedView]
    """Those that can be switched on."""
    goals: list[NamedView]
