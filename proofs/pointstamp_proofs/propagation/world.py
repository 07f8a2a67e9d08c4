"""A graph in which all the axioms hold, which shows that they are consistent.

It has one time, and one edge, from the pointstamp `start` to the pointstamp `end`.
"""

from pointstamp_proofs.logic import Symbol
from pointstamp_proofs.lower import count
from pointstamp_proofs.propagation import vocabulary as v


def _define(symbol: Symbol, parameters: str, body: str) -> str:
    pairs = zip(parameters.split(), symbol.domain, strict=True)
    declared = " ".join(f"({name} {sort})" for name, sort in pairs)
    return f"(define-fun {symbol.name} ({declared}) {symbol.declaration.range()} {body})"


_SIGNS = "(counts (ite (> (at_start a) 0) 1 0) (ite (> (at_end a) 0) 1 0))"

WORLD = "\n".join(
    [
        "(declare-datatype Pointstamp ((start) (end)))",
        "(declare-datatype Counts ((counts (at_start Int) (at_end Int))))",
        _define(v.is_at_input, "p", "(= p end)"),
        _define(v.could_result_in, "p q", "(or (= p start) (= q end))"),
        _define(v.no_later_at_port, "p q", "(= p q)"),
        _define(v.hops_to, "p q", "(and (= p start) (= q end))"),
        _define(v.fewest_hops, "p q", "(ite (and (= p start) (= q end)) 1 0)"),
        _define(v.causes_among, "a q", "(ite (and (> (at_start a) 0) (= q end)) 1 0)"),
        _define(count, "a p", "(ite (= p start) (at_start a) (at_end a))"),
        _define(v.zero, "", "(counts 0 0)"),
        _define(v.nonzero, "a", "(distinct a (counts 0 0))"),
        _define(v.plus, "a b", "(counts (+ (at_start a) (at_start b)) (+ (at_end a) (at_end b)))"),
        _define(v.minus, "a b", "(counts (- (at_start a) (at_start b)) (- (at_end a) (at_end b)))"),
        _define(v.present, "a", _SIGNS),
        _define(v.least, "a", _SIGNS),
        _define(v.on_input_ports, "a", "(counts 0 (at_end a))"),
        _define(v.on_output_ports, "a", "(counts (at_start a) 0)"),
        _define(v.downstream, "a", "(counts 0 (at_start a))"),
    ]
)
