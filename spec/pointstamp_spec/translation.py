"""What ``select istream(*) from stream[range T]`` is translated to: two Brooklet operators.

An item is all that happens at one instant: a count for each tuple. Each queue has the items between
its consumer's cursor and its producer's. `slide` and `istream` are the two operators' firings, and
the other rules stand for the input. Instants are numbers from 0 up.
"""

from pointstamp_spec.language import stores
from pointstamp_spec.language.terms import Name, Rule, Sort, Update, Variable, let

RECORD, NUMBER = Sort.RECORD, Sort.NUMBER
_BAGS = (NUMBER, RECORD)

u = Name(RECORD, "record", "u")

span = Variable("span", (), NUMBER, "The window's range, which no rule changes.")

clock = Variable("clock", (), NUMBER, "The first instant whose input is not complete.")
stream = Variable("stream", _BAGS, NUMBER, "The input: how often a tuple comes at an instant.")

slid = Variable("slid", (), NUMBER, "The first instant that the window has not popped.")
panes = Variable("panes", _BAGS, NUMBER, "The window's variable: its tuples, by when they came.")
changes = Variable("changes", _BAGS, NUMBER, "The queue between: copies added, less those removed.")

streamed = Variable("streamed", (), NUMBER, "The first instant that `istream` has not popped.")
inserted = Variable("inserted", _BAGS, NUMBER, "The output: how often a tuple is at an instant.")

VARIABLES = (span, clock, stream, slid, panes, changes, streamed, inserted)

INITIALLY: tuple[Update, ...] = ()
"""All but `span` begins at zero."""

ARRIVE = Rule(
    "arrive",
    "One more copy of a tuple comes at the current instant.",
    parameters=(u,),
    guards=(),
    updates=(stream[clock[()], u].becomes(stores.one_more(stream[clock[()], u])),),
)

TICK = Rule(
    "tick",
    "The current instant ends, and its tuples become an item of the window's input queue.",
    parameters=(),
    guards=(),
    updates=(clock[()].becomes(stores.one_more(clock[()])),),
)

_expired = let("e", stores.one_less(stores.difference(slid[()], span[()])))

SLIDE = Rule(
    "slide",
    "The window pops an instant. It keeps that instant's tuples, drops those that have just become "
    "too old, and sends on the difference. It never looks at the tuples in between.",
    parameters=(),
    guards=(stores.lower_than(slid[()], clock[()]),),
    updates=(
        changes[slid[()], u].becomes(
            stores.difference(stream[slid[()], u], panes[_expired, u]), for_each=u
        ),
        panes[_expired, u].becomes(stores.nought(), for_each=u),
        panes[slid[()], u].becomes(stream[slid[()], u], for_each=u),
        slid[()].becomes(stores.one_more(slid[()])),
    ),
)

ISTREAM = Rule(
    "istream",
    "The second operator pops an instant's changes, and outputs those that are positive. It has no "
    "variable.",
    parameters=(),
    guards=(stores.lower_than(streamed[()], slid[()]),),
    updates=(
        inserted[streamed[()], u].becomes(
            stores.higher(stores.nought(), changes[streamed[()], u]), for_each=u
        ),
        changes[streamed[()], u].becomes(stores.nought(), for_each=u),
        streamed[()].becomes(stores.one_more(streamed[()])),
    ),
)

RULES = (ARRIVE, TICK, SLIDE, ISTREAM)
