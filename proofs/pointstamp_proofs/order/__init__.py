"""The orders on times and on pointstamps, for any graph and any depth of loops.

Read the modules in this order:

- `times`: what a time is, and that times are partially ordered.
- `graphs`: what `Graph` checks.
- `summaries` and `summary_laws`: what a path summary is, and what follows from that.
- `paths` and `path_laws`: the same for paths.
- `cycles`: that every cycle advances time.
- `pointstamps` and `stages`: could-result-in.

Each axiom transcribes a definition or a check of the specification. `values` has the Python values
on which tests evaluate them, and `worlds` has the models in which the solver does.
"""

from pointstamp_proofs.kernel import Theorem
from pointstamp_proofs.order import cycles, path_laws, summary_laws
from pointstamp_proofs.order.pointstamps import (
    ANTISYMMETRIC,
    REFLEXIVE,
    TRANSITIVE,
    could_result_in,
    time_of,
)
from pointstamp_proofs.order.stages import THROUGH, is_input, is_output
from pointstamp_proofs.order.times import (
    TIME_ANTISYMMETRIC,
    TIME_REFLEXIVE,
    TIME_TRANSITIVE,
    no_later,
)
from pointstamp_proofs.order.worlds import RING, WORLD

__all__ = [
    "ANTISYMMETRIC",
    "REFLEXIVE",
    "THROUGH",
    "TIME_ANTISYMMETRIC",
    "TIME_REFLEXIVE",
    "TIME_TRANSITIVE",
    "TRANSITIVE",
    "WORLD",
    "could_result_in",
    "is_input",
    "is_output",
    "no_later",
    "theorems",
    "time_of",
]


def theorems() -> list[Theorem]:
    return [
        Theorem(
            "times-are-partially-ordered",
            "Times are partially ordered: by epoch and, independently, by their loop counters in "
            "lexicographic order. There is no bound on the number of counters.",
            [TIME_REFLEXIVE, TIME_TRANSITIVE, TIME_ANTISYMMETRIC],
            RING,
        ),
        Theorem(
            "summaries-are-monotone",
            "A path summary keeps times in order: work that sets out no later arrives no later.",
            [summary_laws.MONOTONE, path_laws.PATHS_ARE_MONOTONE],
            RING,
        ),
        Theorem(
            "summaries-compose",
            "A path's summary does to a time what the path's nodes do in turn, and the summary of "
            "two paths in a row does what theirs do in turn. A summary that compares as at most "
            "another never arrives later, so a search need keep only the least.",
            [
                summary_laws.THEN_COMPOSES,
                path_laws.FOLLOWS_THE_PATH,
                path_laws.PATHS_COMPOSE,
                summary_laws.AT_MOST_IS_SOUND,
                path_laws.LEAST_SUMMARIES_SUFFICE,
            ],
            RING,
        ),
        Theorem(
            "cycles-advance-time",
            "In any graph that passes the builder's checks, however deeply its loops nest, work "
            "that goes round a cycle comes back at a strictly later time.",
            [cycles.CYCLES_ADVANCE],
            RING,
        ),
        Theorem(
            "could-result-in-is-an-order",
            "In any such graph, could-result-in is a partial order on pointstamps. A stage's "
            "inputs strictly precede its outputs at the same time or a later one.",
            [REFLEXIVE, TRANSITIVE, ANTISYMMETRIC, THROUGH],
            RING,
        ),
    ]
