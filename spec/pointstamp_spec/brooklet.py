"""The one rule of Brooklet, the stream calculus of Soulé et al.

A configuration is the contents of the queues and the values of the variables. Operators fire one at
a time, and which fires next is the only choice. `brooklet_syntax` has the programs.
"""

from pointstamp_spec.language import firings
from pointstamp_spec.language.terms import Name, Rule, Sort, Update, Variable, let

QUEUE = Sort.QUEUE

q = Name(QUEUE, "queue", "q")
p = Name(QUEUE, "other", "p")

reader = Variable("reader", (QUEUE,), Sort.OPERATOR, "The operator that consumes a queue, if any.")
items = Variable("items", (QUEUE,), Sort.ITEMS, "The items in a queue.")
store = Variable("store", (), Sort.STORE, "The value of each variable.")

VARIABLES = (reader, items, store)

INITIALLY: tuple[Update, ...] = ()
"""The program gives `reader`, which never changes. Its input gives the rest."""

_result = let("r", firings.call(reader[q], firings.first_item(items[q]), q, store[()]))

INVOKE = Rule(
    "invoke",
    "An operator pops one item from any of its queues, and calls its function with the item, its "
    "port and the variables that it reads. In the same step it appends the results to its output "
    "queues, which may include the one that it popped, and stores the variables that it writes.",
    parameters=(q,),
    guards=(firings.is_operator(reader[q]), firings.has_item(items[q])),
    updates=(
        items[p].becomes(firings.and_then(items[p], firings.sent_to(_result, p)), for_each=p),
        items[q].becomes(
            firings.and_then(firings.later_items(items[q]), firings.sent_to(_result, q))
        ),
        store[()].becomes(firings.stored(store[()], _result)),
    ),
)

RULES = (INVOKE,)
