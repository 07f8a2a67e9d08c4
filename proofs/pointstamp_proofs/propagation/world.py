"""A model of all the axioms, which shows that they are consistent.

It adds to the order's ring one edge, from the pointstamp `source` round the loop to `target`.
Counts are zero at all other pointstamps.
"""

from pointstamp_proofs.logic import Symbol
from pointstamp_proofs.lower import count
from pointstamp_proofs.order.worlds import RING
from pointstamp_proofs.propagation import vocabulary as v


def _define(symbol: Symbol, parameters: str, body: str) -> str:
    pairs = zip(parameters.split(), symbol.domain, strict=True)
    declared = " ".join(f"({name} {sort})" for name, sort in pairs)
    return f"(define-fun {symbol.name} ({declared}) {symbol.declaration.range()} {body})"


_SIGNS = "(counts (ite (> (sent a) 0) 1 0) (ite (> (due a) 0) 1 0))"

WORLD = "\n".join(
    [
        RING,
        "(define-fun source () Pointstamp (point false false))",
        "(define-fun target () Pointstamp (point true true))",
        "(declare-datatype Counts ((counts (sent Int) (due Int))))",
        _define(v.is_at_input, "p", "(arriving p)"),
        _define(
            v.no_later_at_port,
            "p q",
            "(and (= (arriving p) (arriving q)) (=> (second p) (second q)))",
        ),
        _define(v.hops_to, "p q", "(and (= p source) (= q target))"),
        _define(v.fewest_hops, "p q", "(ite (= p source) 1 0)"),
        _define(v.causes_among, "a q", "(+ (ite (second q) 2 0) (ite (arriving q) 0 1))"),
        _define(count, "a p", "(ite (= p source) (sent a) (ite (= p target) (due a) 0))"),
        _define(v.zero, "", "(counts 0 0)"),
        _define(v.nonzero, "a", "(distinct a (counts 0 0))"),
        _define(v.plus, "a b", "(counts (+ (sent a) (sent b)) (+ (due a) (due b)))"),
        _define(v.minus, "a b", "(counts (- (sent a) (sent b)) (- (due a) (due b)))"),
        _define(v.present, "a", _SIGNS),
        _define(v.least, "a", _SIGNS),
        _define(v.on_input_ports, "a", "(counts 0 (due a))"),
        _define(v.on_output_ports, "a", "(counts (sent a) 0)"),
        _define(v.downstream, "a", "(counts 0 (sent a))"),
    ]
)
