"""What a path is, and how to prove something of every path."""

from z3 import And, If

from pointstamp_proofs.kernel import Fact, Statement, axiom, by_induction, follows
from pointstamp_proofs.logic import Expression, function, implies, new_sort, variables
from pointstamp_proofs.order.graphs import PORT, a, b, hop, port_depth, port_node, port_receives
from pointstamp_proofs.order.summaries import SUMMARY, has_fields, summary_apply, summary_then
from pointstamp_proofs.order.times import NUMBER
from pointstamp_proofs.order.values import NodePort, Path, summary_of
from pointstamp_spec.summary import Summary

PATH = new_sort("Path")


@function([PATH], NUMBER, r"\mathrm{hops}(#1)")
def path_hops(path: Path) -> int:
    """How many steps the path takes. Each is along a link or through a node."""
    return len(path) - 1


@function([PATH], PORT, r"\mathrm{start}(#1)")
def path_start(path: Path) -> NodePort:
    """The path's first port."""
    return path[0]


@function([PATH], PORT, r"\mathrm{end}(#1)")
def path_end(path: Path) -> NodePort:
    """The path's last port."""
    return path[-1]


@function([PORT], PATH, r"\mathrm{stay}(#1)")
def path_staying(port: NodePort) -> Path:
    """The path that stays at the port."""
    return (port,)


@function([PATH, PORT], PATH, r"\mathrm{extend}(#1, #2)")
def path_extended(path: Path, port: NodePort) -> Path:
    """The path, with one more hop to the port."""
    return (*path, port)


@function([PATH], PATH, r"\mathrm{shorten}(#1)")
def path_shortened(path: Path) -> Path:
    """The path without its last hop."""
    return path[:-1]


@function([PATH, PATH], PATH, r"\mathrm{join}(#1, #2)")
def paths_joined(first: Path, second: Path) -> Path:
    """One path, and then another that starts where it ends."""
    return first + second[1:]


@function([PATH], SUMMARY, r"\mathrm{summary}(#1)")
def path_summary(path: Path) -> Summary:
    """The summary of the crossings that the path goes through."""
    return summary_of(path)


def arrival(path: Expression, time: Expression) -> Expression:
    """When work that sets out at the time comes to the end of the path."""
    return summary_apply(path_summary(path), time)


p, q, o = variables("p q o", PATH)
(_length,) = variables("k", NUMBER)

before = path_shortened(p)
"""The path `p` up to its last hop."""

STAYING = axiom(
    Statement(
        "a-path-may-stay",
        "At each port there is a path of no hops.",
        And(path_hops(path_staying(a)) == 0, path_start(path_staying(a)) == a),
        [[path_staying(a)]],
    )
)
_extended = path_extended(p, b)
EXTENDING = axiom(
    Statement(
        "a-path-may-go-on",
        "A path may go on along a link, or from an input of a node to any of its outputs.",
        implies(
            hop(path_end(p), b),
            And(
                path_hops(_extended) == path_hops(p) + 1,
                path_end(_extended) == b,
                path_shortened(_extended) == p,
            ),
        ),
        [[_extended]],
    )
)
NO_HOPS = axiom(
    Statement(
        "empty-path-defined",
        "A path has zero hops or more. With none, it ends where it starts, and its summary keeps "
        "every counter.",
        And(
            path_hops(p) >= 0,
            implies(
                path_hops(p) == 0,
                And(
                    path_end(p) == path_start(p),
                    has_fields(path_summary(p), port_depth(path_start(p)), 0, 0),
                ),
            ),
        ),
        [[path_hops(p)]],
    )
)
# This has no trigger, for it would unfold for ever. Proofs say which path they take apart.
LAST_HOP = axiom(
    Statement(
        "longer-path-defined",
        "Any other path is a shorter one and a hop. A hop through a node extends the summary by "
        "that node, and a hop along a link leaves it as it is.",
        implies(
            path_hops(p) > 0,
            And(
                path_hops(before) == path_hops(p) - 1,
                path_start(before) == path_start(p),
                hop(path_end(before), path_end(p)),
                path_summary(p)
                == If(
                    port_receives(path_end(before)),
                    summary_then(path_summary(before), port_node(path_end(before))),
                    path_summary(before),
                ),
            ),
        ),
    )
)
JOINING = axiom(
    Statement(
        "join-defined",
        "To join a path to one that ends at its start, add its hops one by one.",
        implies(
            path_end(q) == path_start(p),
            paths_joined(q, p)
            == If(path_hops(p) == 0, q, path_extended(paths_joined(q, before), path_end(p))),
        ),
    )
)


def by_hops(statement: Statement, *using: Fact, fixing: tuple[Expression, ...] = ()) -> Fact:
    """A statement holds of each path `p`, if it holds given that it holds of `before`."""
    of_one_length = by_induction(
        Statement(
            f"{statement.name}-by-length",
            f"For the paths of each length in turn: {statement.prose}",
            implies(path_hops(p) == _length, statement.formula),
        ),
        _length,
        NO_HOPS,
        LAST_HOP.fixing(p),
        *using,
        fixing=fixing,
    )
    return follows(statement, of_one_length.where({p: p, _length: path_hops(p)}).fixing(*fixing))
