"""The names of what a run of the model can show to be false."""

from pointstamp_checker.protocols import (
    accumulation,
    brooklet,
    delivery_breaches,
    fencing_breaches,
    locking_breaches,
    propagation,
    translation,
    watermarks_breaches,
)
from pointstamp_spec import properties
from pointstamp_spec.rulebook import (
    ACCUMULATION,
    BROOKLET,
    DATAFLOW,
    DELIVERY,
    FENCING,
    LOCKING,
    PROPAGATION,
    TRANSLATION,
    WATERMARKS,
)

# The theorems about a dataflow

PROGRESS_SAFETY = "progress-safety"
NOTIFICATION_SAFETY = "notification-safety"
FRONTIERS_NEVER_MOVE_BACK = "frontiers-never-move-back"
NO_STALL = "no-stall"
EXACTLY_ONCE_DELIVERY = "exactly-once-delivery"
EXACTLY_ONCE_PUBLICATION = "exactly-once-publication"
CONSISTENT_CUT = "consistent-cut"
RECOVERY_EQUIVALENCE = "recovery-equivalence"

THEOREMS = {
    DATAFLOW.name: (
        NOTIFICATION_SAFETY,
        PROGRESS_SAFETY,
        FRONTIERS_NEVER_MOVE_BACK,
        NO_STALL,
        EXACTLY_ONCE_DELIVERY,
        EXACTLY_ONCE_PUBLICATION,
        CONSISTENT_CUT,
        RECOVERY_EQUIVALENCE,
    ),
    PROPAGATION.name: (propagation.THEOREM,),
    ACCUMULATION.name: (accumulation.THEOREM,),
    FENCING.name: (
        fencing_breaches.ADDS_NOTHING,
        fencing_breaches.DELETES_NOTHING_LIVE,
        fencing_breaches.WRITES_ONLY_COMMITTED,
    ),
    DELIVERY.name: delivery_breaches.THEOREMS,
    WATERMARKS.name: watermarks_breaches.THEOREMS,
    BROOKLET.name: (brooklet.THEOREM,),
    LOCKING.name: locking_breaches.THEOREMS,
    TRANSLATION.name: (translation.THEOREM,),
}
"""By the name of the rule set that they are about."""

# What else can go wrong

STEPS_ARE_DEFINED = "steps-are-defined"
CALLBACKS_ARE_CLAIMED = "callbacks-are-claimed"
NOTIFICATIONS_IN_ORDER = "notifications-in-order"
RUNS_END = "runs-end"

HARMS = {
    STEPS_ARE_DEFINED: "Every enabled step has a next state.",
    CALLBACKS_ARE_CLAIMED: "A vertex starts once, and is notified only when it has asked to be.",
    NOTIFICATIONS_IN_ORDER: "No vertex is notified while it awaits an earlier notification.",
    RUNS_END: "The rules themselves cannot go on for ever, with no work to do.",
}
"""What the standard rules also guarantee, though no theorem says so."""

_PROPERTIES = {
    NO_STALL: properties.TERMINATION,
    EXACTLY_ONCE_DELIVERY: properties.EXACTLY_ONCE,
    EXACTLY_ONCE_PUBLICATION: properties.EXACTLY_ONCE,
    CALLBACKS_ARE_CLAIMED: properties.TERMINATION,
}

ALL = frozenset(
    [
        *(theorem for theorems in THEOREMS.values() for theorem in theorems),
        *HARMS,
        *(each.name for each in (*properties.PROPERTIES, properties.INVARIANT)),
    ]
)


def property_of(claim: str) -> str:
    """The name under which a check reports a claim."""
    return _PROPERTIES[claim].name if claim in _PROPERTIES else claim
