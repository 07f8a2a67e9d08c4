"""An image is a tuple, and output is ready once no work could result in its previous epoch."""

import z3

from pointstamp_proofs.dataflow.laws.law import equation, law
from pointstamp_proofs.dataflow.laws.messages import copies
from pointstamp_proofs.dataflow.vocabulary import MESSAGE, m, op
from pointstamp_proofs.logic import Expression, Formula, every, function, implies, variables
from pointstamp_proofs.lower import count
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.pointstamps import Message, Pointstamp
from pointstamp_spec.time import Time


@function([MESSAGE], Sort.POINTSTAMP, r"\mathrm{previous}(#1)")
def previous_epoch(message: Message) -> Pointstamp:
    """The pointstamp at an output message's location, one epoch before its own."""
    location, time = message.pointstamp
    return Pointstamp(location, Time(time.epoch - 1))


def has_its_turn(message: Expression, work: Expression) -> Formula:
    return every(
        Sort.POINTSTAMP,
        lambda z: implies(
            count(work, z) > 0, z3.Not(op.could_result_in(z, previous_epoch(message)))
        ),
    )


(S,) = variables("S", Sort.SCRIPT)
(C,) = variables("C", Sort.CLAIMS)
(M,) = variables("M", Sort.MEMORY)
(Q,) = variables("Q", Sort.MESSAGES)
(W,) = variables("W", Sort.COUNTS)
_image = op.image(S, C, M, Q)

LAWS = (
    law(
        "parts-of-an-image",
        "An image's parts are those that it was made of.",
        z3.And(
            op.script_of(_image) == S,
            op.claims_of(_image) == C,
            op.memory_of(_image) == M,
            op.queue_of(_image) == Q,
        ),
        [_image],
    ),
    equation(
        "copies-in-ready",
        "All copies of an output message are ready if it has its turn, and none otherwise.",
        copies(op.ready(Q, W), m),
        z3.If(has_its_turn(m, W), copies(Q, m), 0),
    ),
)
