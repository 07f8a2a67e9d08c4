"""What the optimiser is told of a plan: what the program states, and otherwise what is inferred.

A statement's operators are fused, because most take less time over a row than sending it does. For
that reason too, an operator is parallel only if it is costly, or its statement asks. Keys are
always known. Groups are never inferred, since the optimiser places statements by their costs.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pointstamp.river.cql.periods import Row
from pointstamp.river.cql.plan import Step
from pointstamp.river.cql.scope import Scope
from pointstamp.river.expressions.translator import Node
from pointstamp.river.program import Annotations, Keys


@dataclass(frozen=True)
class Stated:
    fuse: str | None = None
    group: str | None = None
    parallel: bool = False
    keys: tuple[str, ...] = ()


def stated_by(scope: Scope, annotations: Node, steps: Sequence[Step]) -> Stated:
    """`steps` are those of the annotated statement."""
    stated = Stated()
    for node in annotations.children:
        name, listed = node.children
        arguments = tuple(map(str, listed.children)) if listed else ()
        match name.lower(), arguments:
            case "fuse", (label,):
                stated = replace(stated, fuse=label)
            case "group", (label,):
                stated = replace(stated, group=label)
            case "parallel", ():
                stated = replace(stated, parallel=True)
            case "keys", (_, *_):
                if not any(step.keys and {*arguments} <= {*step.keys.fields} for step in steps):
                    raise scope.error(node, "no grouping, join or partition here has these keys")
                stated = replace(stated, keys=arguments)
            case "commutative", _:
                raise scope.error(node, "no query is commutative: its instants come in order")
            case _:
                message = "the annotations are @Fuse(ID), @Group(ID), @Parallel and @Keys(FIELDS)"
                raise scope.error(node, message)
    return stated


def annotate(steps: Sequence[Step], stated: Mapping[str, Stated]) -> dict[Step, Annotations]:
    with_state = {step.statement for step in steps if step.variables}
    stages: dict[Step, int] = {}
    annotations = {}
    for step in steps:
        wishes = stated[step.statement]
        keys = _keys(step.keys, wishes.keys)
        is_divided = bool(step.keys) if wishes.parallel else step.is_costly and not wishes.fuse
        # What comes after a divided operator cannot be fused with what comes before it.
        earlier = [stages[each] for each in step.inputs if each.statement == step.statement]
        stage = stages[step] = max(earlier, default=0) + is_divided
        label = wishes.fuse or step.statement
        is_parallel = is_divided or (wishes.parallel and step.statement not in with_state)
        annotations[step] = Annotations(
            fuse=None if is_divided else f"{label}.{stage}" if stage else label,
            parallel=is_parallel,
            keys=keys,
            group=None if is_parallel else wishes.group,
        )
    return annotations


def _keys(known: Keys | None, asked: tuple[str, ...]) -> Keys | None:
    """State that is divided by some fields is also divided by any few of them."""
    if known is None or not known.fields:
        return None
    if not asked or not {*asked} <= {*known.fields}:
        return known
    positions = [known.fields.index(name) for name in asked]
    return Keys(asked, tuple(partial(_some_of, positions, key) for key in known.of_record))


def _some_of(positions: Sequence[int], key: Callable[[Row], Row], row: Row) -> Row:
    whole = key(row)
    return tuple([whole[position] for position in positions])
