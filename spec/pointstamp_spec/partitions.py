"""The rules by which an input makes one low watermark of those of its partitions.

They share the state of `watermarks`. An input sends on what it has read by that module's `emit`,
and ends its epoch by its `report`.
"""

from pointstamp_spec.language import marks, stores
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Name, Rule, Sort, Term, Update, let
from pointstamp_spec.watermarks import (
    allowance,
    cause,
    delay,
    ended,
    late,
    low,
    own,
    raising,
    resting,
    t,
    upstream,
    v,
)

p = Name(Sort.PARTITION, "partition", "p")

_key = marks.as_node(p)
_mark = let("m", marks.mark_of(own[v], _key))

_IS_INPUT = marks.is_deserted(upstream[v])
_IS_KNOWN = marks.has_mark(_key, own[v])
_IS_ACTIVE = op.negation(marks.belongs(_key, resting[v]))


def _lifting(watermark: Term) -> Update:
    """The partition's watermark rises to this, if that is higher."""
    return own[v].becomes(marks.with_mark(own[v], _key, stores.higher(_mark, watermark)))


JOIN = Rule(
    "join",
    "An input finds a new partition, which takes the watermark already released.",
    parameters=(v, p),
    guards=(_IS_INPUT, op.negation(_IS_KNOWN)),
    updates=(own[v].becomes(marks.with_mark(own[v], _key, low[v])),),
)

READ = Rule(
    "read",
    "A partition reads a record that is on time: no earlier than that partition's own watermark. "
    "Its position is its time. The watermark rises to that time less the delay.",
    parameters=(v, p, t),
    guards=(_IS_KNOWN, _IS_ACTIVE, stores.no_lower_than(t, _mark)),
    updates=(cause[v].becomes(t), _lifting(marks.less(t, delay[v]))),
)

EXCUSE = Rule(
    "excuse",
    "A partition reads a record that is late, but within the allowance. It goes on, with the "
    "partition's watermark as its position.",
    parameters=(v, p, t),
    guards=(
        _IS_ACTIVE,
        stores.lower_than(t, _mark),
        stores.no_lower_than(t, marks.less(_mark, allowance[v])),
    ),
    updates=(cause[v].becomes(_mark),),
)

DIVERT = Rule(
    "divert",
    "A partition reads a record that is later than the allowance, and sets it aside.",
    parameters=(v, p, t),
    guards=(stores.lower_than(t, marks.less(_mark, allowance[v])),),
    updates=(late[v].becomes(marks.with_instant(late[v], t)),),
)

DECLARE = Rule(
    "declare",
    "An injector states a watermark for its partition. One that is too low changes nothing.",
    parameters=(v, p, t),
    guards=(_IS_KNOWN,),
    updates=(_lifting(t),),
)

REST = Rule(
    "rest",
    "A partition falls idle. The wall clock decides when, so here it may do so at any time.",
    parameters=(v, p),
    guards=(),
    updates=(resting[v].becomes(marks.with_node(resting[v], _key)),),
)

WAKE = Rule(
    "wake",
    "A partition returns from idleness, and takes the watermark already released.",
    parameters=(v, p),
    guards=(_IS_KNOWN, op.negation(marks.belongs(_key, ended[v]))),
    updates=(resting[v].becomes(marks.without_node(resting[v], _key)), _lifting(low[v])),
)

END = Rule(
    "end",
    "A partition ends, and rests for good.",
    parameters=(v, p),
    guards=(),
    updates=(
        ended[v].becomes(marks.with_node(ended[v], _key)),
        resting[v].becomes(marks.with_node(resting[v], _key)),
    ),
)

RELEASE = Rule(
    "release",
    "An input releases the least watermark of a partition that is neither idle nor ended. If there "
    "is none it releases the greatest, so the order in which they fell idle does not matter.",
    parameters=(v,),
    guards=(),
    updates=(raising(marks.combined(own[v], resting[v])),),
)

FINISH = Rule(
    "finish",
    "An input whose partitions have all ended releases all of time.",
    parameters=(v,),
    guards=(_IS_INPUT, marks.only_marks(own[v], ended[v])),
    updates=(raising(marks.forever()),),
)

RULES = (JOIN, READ, EXCUSE, DIVERT, DECLARE, REST, WAKE, END, RELEASE, FINISH)
