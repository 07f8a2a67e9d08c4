"""The axioms about the rules' operators. Z3 knows nothing else of them.

Each is a small fact about the model's bags, tuples and sets, and the tests evaluate each on the
values that real runs meet. Two tuples of messages count as the same value if they differ only in
the order between channels, which no operator tells apart.
"""

from pointstamp_proofs.dataflow.laws import announcements, claims, counts, images, messages, workers

LAWS = (
    *workers.LAWS,
    *counts.LAWS,
    *announcements.LAWS,
    *messages.LAWS,
    *claims.LAWS,
    *images.LAWS,
)
"""The laws that the solver applies by itself, wherever their triggers match."""
