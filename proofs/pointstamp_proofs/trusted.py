"""Everything that the theorems take for granted."""

from enum import Enum


class Trusted(Enum):
    SOLVER = "Z3 is right when it answers unsat."
    ORDER = (
        "Could-result-in is a partial order on pointstamps: reflexive, antisymmetric and "
        "transitive."
    )
    WORKERS = "The workers are numbered from 0 to N - 1, N is at least 1, and actions name these."
    FINITE_SUPPORT = (
        "Counts are zero at all but finitely many pointstamps. So below any pointstamp where "
        "some count is not zero, there is a minimal such pointstamp."
    )
    INDUCTION = "Induction over the steps of a run, and over the workers in a sum."
    LOWERING = (
        "The Z3 reading of a term agrees with the model's: counts are integer functions of "
        "pointstamps, and announcements are queues between two cursors."
    )
    MESSAGES = (
        "Messages are read as their counts: posting adds, removing subtracts, and the oldest "
        "message waiting on a channel is one message at a pointstamp whose count is positive."
    )
    CLAIMS = (
        "The counts that capabilities and at_inputs give are never negative. Otherwise the "
        "operators on claims, channels and scripts are arbitrary functions."
    )
    INITIAL_VIEW = (
        "Each view begins as the sum of what all workers hold, and a variable that the initial "
        "assignments do not name begins empty."
    )
