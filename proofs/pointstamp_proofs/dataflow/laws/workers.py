"""Workers, and sets of them."""

import z3

from pointstamp_proofs.dataflow.laws.law import equation, law
from pointstamp_proofs.dataflow.vocabulary import WORKERS, is_worker, op, p, q
from pointstamp_proofs.logic import Kind, declare, every, implies, some, variables
from pointstamp_spec.language.terms import Sort

EVERYONE = declare(Kind.FIXED, "everyone", (), Sort.WORKERS, r"\mathit{all}", "All workers.")()

S, T = variables("S T", Sort.WORKERS)

LAWS = (
    law("some-worker", "There is at least one worker.", WORKERS >= 1),
    law(
        "sets-hold-workers",
        "A set of workers holds only numbers from 0 to N - 1.",
        implies(op.among(p, S), is_worker(p)),
        [op.among(p, S)],
    ),
    equation("among-everyone", "One set holds them all.", op.among(p, EVERYONE), is_worker(p)),
    law(
        "among-no-workers",
        "The empty set holds none.",
        z3.Not(op.among(p, op.no_workers())),
        [op.among(p, op.no_workers())],
    ),
    law(
        "among-including",
        "Including a worker adds that one.",
        implies(is_worker(p), op.among(q, op.including(S, p)) == z3.Or(q == p, op.among(q, S))),
        [op.among(q, op.including(S, p))],
        [op.among(q, S), op.including(S, p)],
    ),
    law(
        "among-excluding",
        "Excluding a worker takes away that one.",
        op.among(q, op.excluding(S, p)) == z3.And(q != p, op.among(q, S)),
        [op.among(q, op.excluding(S, p))],
        [op.among(q, S), op.excluding(S, p)],
    ),
    equation(
        "nobody-is-among",
        "A set is empty if no worker is in it.",
        op.nobody(S),
        z3.Not(some(Sort.WORKER, lambda r: op.among(r, S))),
    ),
    equation(
        "same-members",
        "Two sets are the same if they have the same members.",
        op.same_workers(S, T),
        every(Sort.WORKER, lambda r: op.among(r, S) == op.among(r, T)),
    ),
)
