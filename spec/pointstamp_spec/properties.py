"""What every run must satisfy."""

from typing import NamedTuple


class Property(NamedTuple):
    name: str
    meaning: str
    premise: str
    """What a run must reach before it says anything about the property."""


NOTIFICATION_SAFETY = Property(
    "notification-safety",
    meaning="After on_notify(t), that vertex never receives a record at a time at or before t.",
    premise="a notification is delivered",
)
EXACTLY_ONCE = Property(
    "exactly-once",
    meaning="In the history that survives, each record sent is received once, and each output "
    "record is published once.",
    premise="a record is sent",
)
RECOVERY_EQUIVALENCE = Property(
    "recovery-equivalence",
    meaning="A run with crashes publishes what a run without them does, and takes nothing back.",
    premise="a run recovers from a checkpoint and goes on to its end",
)
TERMINATION = Property(
    "termination",
    meaning="Under a fair schedule, closed inputs end in every notification delivered "
    "and every worker done.",
    premise="a run is taken to its end",
)
DETERMINISM = Property(
    "determinism",
    meaning="Each epoch's output is the same multiset under every schedule.",
    premise="two different schedules end with some output",
)
CONFORMANCE = Property(
    "conformance",
    meaning="Model and runtime have the same enabled actions, frontiers, callbacks and outputs "
    "after every step.",
    premise="a step is taken",
)
INVARIANT = Property(
    "invariant",
    meaning="What the flow claims of its vertices holds after each callback, and what it claims "
    "of its outputs holds after each batch.",
    premise="each of the flow's invariants is judged",
)
LOW_WATERMARK = Property(
    "low-watermark",
    meaning="A stream's low watermark never moves back, and never passes pending work. An input's "
    "watermarks and late records are those that one sequential reader finds.",
    premise="a low watermark moves",
)
BROOKLET_RUN = Property(
    "brooklet-run",
    meaning="The firings of a River program are a run of the Brooklet calculus, with its outputs.",
    premise="an operator fires",
)
OPTIMISATION = Property(
    "optimisation",
    meaning="A River program's annotations are true, and optimised it gives what it gives plain.",
    premise="an operator fires",
)

# Those that a River program has besides.
OF_RIVER = (BROOKLET_RUN, OPTIMISATION)

# Those that apply to any flow.
PROPERTIES = (
    NOTIFICATION_SAFETY,
    EXACTLY_ONCE,
    RECOVERY_EQUIVALENCE,
    TERMINATION,
    DETERMINISM,
    CONFORMANCE,
)
