"""The rules of delivery: how productions pass from one dataflow to another, as in MillWheel.

One sender and one receiver commit and crash on their own. The sender turns each record from
upstream into a production, and numbers its productions from 1. A channel is a set: taking a copy
leaves it there, so copies come in any order, and any number of times. To drop a duplicate changes
nothing, and so needs no rule.
"""

from pointstamp_spec.language import images, stores
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Name, Rule, Sort, Update, Variable, let

RECORD, NUMBER, TRUTH = Sort.RECORD, Sort.NUMBER, Sort.TRUTH

u = Name(RECORD, "record", "u")
n = Name(NUMBER, "number", "n")
k = Name(NUMBER, "other", "k")
b = Name(TRUTH, "answer", "b")

# The settings, which no rule changes

weak = Variable("weak", (), TRUTH, "Whether productions are weak: sent before any commit.")
lenient = Variable("lenient", (), TRUTH, "Whether dropping duplicates is turned off.")

# The sender

issued = Variable("issued", (), NUMBER, "The last id that the sender has given.")
ident = Variable("ident", (RECORD,), NUMBER, "The id of a record's production, or 0 for none.")
outbox = Variable("outbox", (NUMBER,), TRUTH, "Whether a production awaits its acknowledgement.")
sealed = Variable("sealed", (), NUMBER, "The last id that the sender's last commit covers.")
kept = Variable("kept", (NUMBER,), TRUTH, "The outbox, as of the sender's last commit.")
vouched = Variable("vouched", (RECORD,), TRUTH, "Whether upstream has been told to forget it.")

# The channels

wire = Variable("wire", (NUMBER, RECORD), TRUTH, "Whether a production is on its way.")
acks = Variable("acks", (NUMBER,), TRUTH, "Whether an acknowledgement is on its way.")
promised = Variable("promised", (), NUMBER, "The highest floor that the sender has ever sent.")

# The receiver

effects = Variable("effects", (RECORD,), NUMBER, "How often the receiver's state includes it.")
table = Variable("table", (NUMBER,), TRUTH, "Whether the table of applied ids has this one.")
horizon = Variable("horizon", (), NUMBER, "The floor up to which the table has been collected.")
maybe = Variable("maybe", (NUMBER,), TRUTH, "What the Bloom filter says of an id.")
safe_effects = Variable("safe_effects", (RECORD,), NUMBER, "The effects, as last committed.")
safe_table = Variable("safe_table", (NUMBER,), TRUTH, "The table, as last committed.")
safe_horizon = Variable("safe_horizon", (), NUMBER, "The horizon, as last committed.")

VARIABLES = (
    *(weak, lenient, issued, ident, outbox, sealed, kept, vouched, wire, acks, promised),
    *(effects, table, horizon, maybe, safe_effects, safe_table, safe_horizon),
)

INITIALLY: tuple[Update, ...] = ()
"""Every number begins at zero and every set empty. The theorems hold for any `settings`."""


def settings(*chosen: Variable) -> tuple[Update, ...]:
    """The initial updates that turn on `weak`, `lenient`, both or neither."""
    return tuple(setting[()].becomes(images.true()) for setting in chosen)


_fresh = let("m", stores.one_more(issued[()]))
_floor = let("f", stores.one_more(promised[()]))

PRODUCE = Rule(
    "produce",
    "The sender handles a record that its state does not include yet, and gives the production "
    "the next id.",
    parameters=(u,),
    guards=(stores.same_number(ident[u], stores.nought()),),
    updates=(
        issued[()].becomes(_fresh),
        ident[u].becomes(_fresh),
        outbox[_fresh].becomes(images.true()),
    ),
)

SEAL = Rule(
    "seal",
    "The sender commits its state and its outbox together. For weak productions, this is the "
    "checkpoint of the stragglers.",
    parameters=(),
    guards=(),
    updates=(sealed[()].becomes(issued[()]), kept[k].becomes(outbox[k], for_each=k)),
)

SEND = Rule(
    "send",
    "The sender sends a production of its outbox, for the first time or again. A strong one must "
    "have been committed.",
    parameters=(u,),
    guards=(outbox[ident[u]], stores.one_of(weak[()], stores.no_lower_than(sealed[()], ident[u]))),
    updates=(wire[ident[u], u].becomes(images.true()),),
)

ACCEPT = Rule(
    "accept",
    "The receiver applies a production, unless it is a duplicate: one whose id is no higher than "
    "the horizon, or is in the table. It looks in the table only if the filter says maybe. A "
    "lenient receiver applies every copy, and notes ids only to acknowledge them.",
    parameters=(n, u),
    guards=(
        wire[n, u],
        stores.one_of(lenient[()], stores.lower_than(horizon[()], n)),
        stores.one_of(lenient[()], stores.one_of(op.negation(maybe[n]), op.negation(table[n]))),
    ),
    updates=(
        effects[u].becomes(stores.one_more(effects[u])),
        table[n].becomes(images.true()),
        maybe[n].becomes(images.true()),
    ),
)

REFILTER = Rule(
    "refilter",
    "The filter changes its answer for an id, because other ids share its bits or because it is "
    "built anew. It may say maybe of any id, but no only of one that is not in the table.",
    parameters=(n, b),
    guards=(stores.one_of(b, op.negation(table[n])),),
    updates=(maybe[n].becomes(b),),
)

SECURE = Rule(
    "secure",
    "The receiver commits its state, its table and its horizon together.",
    parameters=(),
    guards=(),
    updates=(
        safe_effects[u].becomes(effects[u], for_each=u),
        safe_table[k].becomes(table[k], for_each=k),
        safe_horizon[()].becomes(horizon[()]),
    ),
)

ACKNOWLEDGE = Rule(
    "acknowledge",
    "The receiver acknowledges an id that its last commit covers. It does so for a duplicate too, "
    "since the first acknowledgement may have been lost.",
    parameters=(n,),
    guards=(stores.one_of(safe_table[n], stores.no_lower_than(safe_horizon[()], n)),),
    updates=(acks[n].becomes(images.true()),),
)

FORGET = Rule(
    "forget",
    "The sender takes an acknowledgement, and stops sending that production.",
    parameters=(n,),
    guards=(acks[n],),
    updates=(outbox[n].becomes(images.false()),),
)

VOUCH = Rule(
    "vouch",
    "The sender acknowledges a record to upstream, once the production has been committed here or "
    "acknowledged by the receiver. Only a weak production can be acknowledged first.",
    parameters=(u,),
    guards=(
        stores.lower_than(stores.nought(), ident[u]),
        stores.one_of(stores.no_lower_than(sealed[()], ident[u]), op.negation(outbox[ident[u]])),
    ),
    updates=(vouched[u].becomes(images.true()),),
)

PROMISE = Rule(
    "promise",
    "The sender raises its floor over an id that it has given and no longer has in its outbox. It "
    "thereby promises that nothing up to the floor still needs to be applied.",
    parameters=(),
    guards=(stores.no_lower_than(issued[()], _floor), op.negation(outbox[_floor])),
    updates=(promised[()].becomes(_floor),),
)

COLLECT = Rule(
    "collect",
    "The receiver learns of a floor, perhaps an old one. If that is above its horizon, it removes "
    "the ids up to there from its table.",
    parameters=(n,),
    guards=(stores.no_lower_than(promised[()], n), stores.lower_than(horizon[()], n)),
    updates=(
        horizon[()].becomes(n),
        table[k].becomes(images.false(), for_each=k, where=stores.no_lower_than(n, k)),
    ),
)

LOSE = Rule(
    "lose",
    "The channel loses every copy of a production.",
    parameters=(n, u),
    guards=(),
    updates=(wire[n, u].becomes(images.false()),),
)

MISLAY = Rule(
    "mislay",
    "The channel back loses every copy of an acknowledgement.",
    parameters=(n,),
    guards=(),
    updates=(acks[n].becomes(images.false()),),
)

RELAPSE = Rule(
    "relapse",
    "The sender crashes, and goes back to its last commit. It gives the later ids again if "
    "productions are strong, since none of them was sent. The id of a weak production is never "
    "given twice: the receiver would drop the second record that bore it.",
    parameters=(),
    guards=(),
    updates=(
        issued[()].becomes(sealed[()], where=op.negation(weak[()])),
        ident[u].becomes(
            stores.nought(), for_each=u, where=stores.lower_than(sealed[()], ident[u])
        ),
        outbox[k].becomes(kept[k], for_each=k),
    ),
)

REVERT = Rule(
    "revert",
    "The receiver crashes, goes back to its last commit, and builds its filter from the table.",
    parameters=(),
    guards=(),
    updates=(
        effects[u].becomes(safe_effects[u], for_each=u),
        table[k].becomes(safe_table[k], for_each=k),
        horizon[()].becomes(safe_horizon[()]),
        maybe[k].becomes(safe_table[k], for_each=k),
    ),
)

RULES = (
    *(PRODUCE, SEAL, SEND, ACCEPT, REFILTER, SECURE, ACKNOWLEDGE, FORGET, VOUCH),
    *(PROMISE, COLLECT, LOSE, MISLAY, RELAPSE, REVERT),
)
