"""The rules by which one worker keeps its frontiers up to date as its view changes.

By definition, a port's frontier follows from every pointstamp in the view and every path in the
graph. These rules look only at what changed, and one edge ahead. Each input port counts the
*reasons* why a time could still appear there, and its frontier is the least times that have one.
A frontier is in turn a reason at the next ports, so a change travels as far as it moves frontiers.

On a cycle, a time is a reason for its own echo. But the echo is later, so nothing can be its own
reason, and once the work list is empty each frontier is the one that the definition gives.
"""

from pointstamp_spec.language import frontiers
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Name, Rule, Sort, Update, Variable, let

# The state

counted = Variable(
    "counted",
    (),
    Sort.COUNTS,
    "The sum of all changes so far, which is the worker's view. A count may be negative.",
)
reasons = Variable(
    "reasons",
    (),
    Sort.COUNTS,
    "How many reasons an input port knows of why a time could still appear there.",
)
frontier = Variable(
    "frontier",
    (),
    Sort.COUNTS,
    "One for each time in an input port's frontier.",
)
worklist = Variable(
    "worklist",
    (),
    Sort.COUNTS,
    "The changes to the reasons that have yet to be made.",
)

VARIABLES = (counted, reasons, frontier, worklist)

INITIALLY: tuple[Update, ...] = ()
"""Every count begins at zero."""

# The names that the rules bind

changes = Name(Sort.COUNTS, "changes", r"\Delta")
x = Name(Sort.POINTSTAMP, "point", "x")

# The rules

_total = let(r"\mathit{total}", op.plus(counted[()], changes))
_signs = let(r"\mathit{signs}", op.minus(frontiers.present(_total), frontiers.present(counted[()])))

APPLY = Rule(
    "apply",
    "A worker adds any changes to its view. A pointstamp whose count becomes positive is one more "
    "reason, and one whose count ceases to be positive is one fewer: at its own port if that is "
    "an input, and otherwise at the end of each edge from it. Only these signs go on the work "
    "list, so a negative count never cancels a positive one elsewhere.",
    parameters=(changes,),
    guards=(),
    updates=(
        counted[()].becomes(_total),
        worklist[()].becomes(
            op.plus(
                op.plus(worklist[()], frontiers.on_input_ports(_signs)),
                frontiers.downstream(frontiers.on_output_ports(_signs)),
            )
        ),
    ),
)

_taken = let(r"\mathit{taken}", frontiers.only_at(worklist[()], x))
_known = let(r"\mathit{known}", op.plus(reasons[()], _taken))
_least = let(r"\mathit{least}", frontiers.least(_known))

PROPAGATE = Rule(
    "propagate",
    "A worker takes a change with the earliest time off the work list, and makes it. Each time "
    "that thereby joins or leaves the port's frontier goes on the work list, for the input ports "
    "one stage downstream. Earlier times go first so that a withdrawn time catches up with its "
    "own echo, which it could otherwise chase round a loop for ever.",
    parameters=(x,),
    guards=(op.nonzero(_taken), frontiers.sorts_first(worklist[()], x)),
    updates=(
        reasons[()].becomes(_known),
        frontier[()].becomes(_least),
        worklist[()].becomes(
            op.plus(
                op.minus(worklist[()], _taken),
                frontiers.downstream(op.minus(_least, frontier[()])),
            )
        ),
    ),
)

RULES = (APPLY, PROPAGATE)
