"""The rules by which low watermarks travel through a graph of operators, epoch by epoch.

A *node* is one worker's copy of an operator, or one key of it. An input is a node with nothing
upstream, and `partitions` has the rules that only inputs take. Event times are numbers from 0 up.
Only a record's time matters here, so a set of times stands for the records, the timers or the holds
that bear them.
"""

from pointstamp_spec.language import marks, stores
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Name, Rule, Sort, Term, Update, Variable, let

NODE, NUMBER, TRUTH, INSTANTS = Sort.NODE, Sort.NUMBER, Sort.TRUTH, Sort.INSTANTS

a = Name(NODE, "sender", "a")
v = Name(NODE, "node", "v")
c = Name(NODE, "receiver", "c")
t = Name(NUMBER, "instant", "t")
z = Name(TRUTH, "idle", "z")

# The graph, which no rule changes

upstream = Variable("upstream", (NODE,), Sort.NODES, "The nodes that send to this one.")
merging = Variable("merging", (NODE,), TRUTH, "Whether it merges streams, and so skips idle ones.")

# A node

epoch = Variable("epoch", (NODE,), NUMBER, "The first epoch on which it has not reported.")
low = Variable("low", (NODE,), NUMBER, "Its input watermark. For an input, what it has released.")
reported = Variable("reported", (NODE,), NUMBER, "Its output watermark: its last report.")
heard = Variable("heard", (NODE,), Sort.MARKS, "The reports that it has for its epoch.")
quiet = Variable("quiet", (NODE,), Sort.NODES, "The nodes whose report for that epoch says idle.")
waiting = Variable("waiting", (NODE,), INSTANTS, "The positions of its unprocessed records.")
timers = Variable("timers", (NODE,), INSTANTS, "The times of its timers.")
holds = Variable("holds", (NODE,), INSTANTS, "The times of its other unfinished work.")
cause = Variable("cause", (NODE,), NUMBER, "The time of the work in hand.")
late = Variable("late", (NODE,), INSTANTS, "The times of the records that it has set aside.")

# What is on its way, by epoch

transit = Variable(
    "transit", (NODE, NODE, NUMBER), INSTANTS, "The positions of records from a node to another."
)
reports = Variable("reports", (NODE, NUMBER), NUMBER, "A node's output watermark after an epoch.")
dormant = Variable("dormant", (NODE, NUMBER), TRUTH, "Whether that report says idle.")

# An input's partitions

own = Variable("own", (NODE,), Sort.MARKS, "The watermark of each partition of an input.")
resting = Variable("resting", (NODE,), Sort.NODES, "The partitions that are idle or have ended.")
ended = Variable("ended", (NODE,), Sort.NODES, "The partitions that have ended.")
delay = Variable("delay", (NODE,), NUMBER, "How far an input's watermarks trail its records.")
allowance = Variable("allowance", (NODE,), NUMBER, "How late a record may be, and still go on.")

VARIABLES = (
    *(upstream, merging, epoch, low, reported, heard, quiet, waiting, timers, holds, cause, late),
    *(transit, reports, dormant, own, resting, ended, delay, allowance),
)

SETTINGS = (upstream, merging, delay, allowance)
"""No rule changes these, and the theorems hold whatever they are."""

INITIALLY: tuple[Update, ...] = ()
"""All else begins at zero, or empty."""

_HAS_EVERY_REPORT = marks.all_marked(upstream[v], heard[v])
_FOLLOWS_ITS_CAUSE = stores.no_lower_than(t, cause[v])
_ordered = let(r"\mathit{ordered}", marks.pooled(waiting[v], timers[v]))
_IS_NEXT = (stores.no_lower_than(low[v], t), stores.no_lower_than(marks.soonest(t, _ordered), t))


def raising(watermark: Term) -> Update:
    """The node's input watermark rises to this, if that is higher."""
    return low[v].becomes(stores.higher(low[v], watermark))


def _taking_up(work: Variable) -> tuple[Update, ...]:
    return work[v].becomes(marks.without_instant(work[v], t)), cause[v].becomes(t)


_batch = let(r"\mathit{batch}", transit[a, v, epoch[v]])

GATHER = Rule(
    "gather",
    "A node takes the records and the report that a node upstream has sent for its epoch. It sets "
    "aside those below its watermark, which only a merge ever meets.",
    parameters=(a, v),
    guards=(marks.belongs(a, upstream[v]), stores.lower_than(epoch[v], epoch[a])),
    updates=(
        transit[a, v, epoch[v]].becomes(marks.no_instants()),
        waiting[v].becomes(marks.pooled(waiting[v], marks.since(_batch, low[v]))),
        late[v].becomes(marks.pooled(late[v], marks.before(_batch, low[v]))),
        heard[v].becomes(marks.with_mark(heard[v], a, reports[a, epoch[v]])),
        quiet[v].becomes(marks.with_node(quiet[v], a), where=dormant[a, epoch[v]]),
    ),
)

ADVANCE = Rule(
    "advance",
    "A node is notified of its epoch, and so has every record and report of it. Its input "
    "watermark rises to the least report.",
    parameters=(v,),
    guards=(_HAS_EVERY_REPORT,),
    updates=(raising(marks.combined(heard[v], marks.no_nodes())),),
)

_merged = let("w", marks.combined(heard[v], quiet[v]))

MERGE = Rule(
    "merge",
    "A merge is notified of its epoch. Its watermark rises to the least report of a stream that "
    "is not idle, or to the greatest report if all are idle.",
    parameters=(v,),
    guards=(merging[v], _HAS_EVERY_REPORT),
    updates=(raising(_merged),),
)

LINGER = Rule(
    "linger",
    "A merge may stop short of that. A stream that has ended is idle at infinity, and to follow it "
    "there would make late all that another idle stream may yet bring.",
    parameters=(v, t),
    guards=(merging[v], _HAS_EVERY_REPORT, stores.no_lower_than(_merged, t)),
    updates=(raising(t),),
)

PROCESS = Rule(
    "process",
    "A node processes its earliest waiting records, once its watermark has reached them and no "
    "timer is earlier.",
    parameters=(v, t),
    guards=(marks.occurs(t, waiting[v]), *_IS_NEXT),
    updates=_taking_up(waiting),
)

ABSORB = Rule(
    "absorb",
    "A node whose result does not depend on the order of its records, such as a merge or a sum, "
    "processes some without waiting for the watermark.",
    parameters=(v, t),
    guards=(marks.occurs(t, waiting[v]),),
    updates=_taking_up(waiting),
)

FIRE = Rule(
    "fire",
    "A node fires its earliest timers, once its watermark has reached them and no waiting record "
    "is earlier.",
    parameters=(v, t),
    guards=(marks.occurs(t, timers[v]), *_IS_NEXT),
    updates=_taking_up(timers),
)

RESUME = Rule(
    "resume",
    "A node takes up work that it had put on hold, such as a call that has returned.",
    parameters=(v, t),
    guards=(marks.occurs(t, holds[v]),),
    updates=_taking_up(holds),
)

SCHEDULE = Rule(
    "schedule",
    "The work in hand sets a timer, no earlier than itself.",
    parameters=(v, t),
    guards=(_FOLLOWS_ITS_CAUSE,),
    updates=(timers[v].becomes(marks.with_instant(timers[v], t)),),
)

CANCEL = Rule(
    "cancel",
    "A node cancels its timers for some time. To replace a timer is to cancel and to schedule.",
    parameters=(v, t),
    guards=(),
    updates=(timers[v].becomes(marks.without_instant(timers[v], t)),),
)

HOLD = Rule(
    "hold",
    "The work in hand leaves something to be done later, at a time no earlier than its own.",
    parameters=(v, t),
    guards=(_FOLLOWS_ITS_CAUSE,),
    updates=(holds[v].becomes(marks.with_instant(holds[v], t)),),
)

EMIT = Rule(
    "emit",
    "The work in hand sends a record downstream, at a position no earlier than its own. The "
    "record belongs to the sender's epoch.",
    parameters=(v, c, t),
    guards=(_FOLLOWS_ITS_CAUSE,),
    updates=(transit[v, c, epoch[v]].becomes(marks.with_instant(transit[v, c, epoch[v]], t)),),
)

_pending = let(r"\mathit{pending}", marks.pooled(marks.pooled(waiting[v], timers[v]), holds[v]))
_output = let("w", marks.soonest(low[v], _pending))
_HAS_NO_WORK = stores.no_lower_than(marks.soonest(marks.forever(), _pending), marks.forever())

REPORT = Rule(
    "report",
    "A node ends its epoch, and reports the earlier of its input watermark and its oldest pending "
    "work. It may say that it is idle, if all that feeds it is and it has no pending work. Work "
    "that no event time causes, such as a timer on the wall clock, then counts as being at its "
    "input watermark.",
    parameters=(v, z),
    guards=(
        _HAS_EVERY_REPORT,
        stores.one_of(op.negation(z), marks.only_marks(heard[v], quiet[v])),
        stores.one_of(op.negation(z), marks.only_marks(own[v], resting[v])),
        stores.one_of(op.negation(z), _HAS_NO_WORK),
    ),
    updates=(
        reported[v].becomes(_output),
        reports[v, epoch[v]].becomes(_output),
        dormant[v, epoch[v]].becomes(z),
        epoch[v].becomes(stores.one_more(epoch[v])),
        heard[v].becomes(marks.no_marks()),
        quiet[v].becomes(marks.no_nodes()),
        cause[v].becomes(low[v]),
    ),
)

RULES = (
    *(GATHER, ADVANCE, MERGE, LINGER, PROCESS, ABSORB, FIRE, RESUME),
    *(SCHEDULE, CANCEL, HOLD, EMIT, REPORT),
)
