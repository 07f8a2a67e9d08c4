"""The theorems of delivery, for any number of records, copies, commits and crashes.

`vocabulary` reads the rules. `ids` shows that an id means one record wherever it turns up, on which
`counting` rests. `relay` shows that a production can always take its next step.
"""

from pointstamp_proofs.delivery import counting, ids, relay
from pointstamp_proofs.delivery.vocabulary import WORLD, system_of
from pointstamp_proofs.kernel import Theorem
from pointstamp_spec.rulebook import Rulebook


def theorems(rulebook: Rulebook) -> list[Theorem]:
    system = system_of(rulebook)
    known = ids.invariants_of_ids(system)
    kept = counting.nothing_is_lost(system, known)
    return [
        Theorem(
            "productions-apply-exactly-once",
            "With strong productions and the table, the receiver's state includes each committed "
            "production at most once, and nothing else. Its committed state includes exactly once "
            "each production that has been acknowledged, or that the sender has forgotten. That "
            "holds however the channels lose, repeat and reorder, and whenever either side "
            "crashes.",
            counting.exactly_once(system, [*known, *kept]),
            WORLD,
        ),
        Theorem(
            "nothing-acknowledged-is-lost",
            "Also with weak productions, or without the table, delivery is at least once. A record "
            "that upstream has been told to forget is in the receiver's committed state, or else "
            "its production is in the sender's committed outbox.",
            kept,
            WORLD,
        ),
        Theorem(
            "a-production-can-always-be-delivered",
            "Whatever has been lost, and whoever has crashed, a record can take the next step of "
            "its way: produce, seal, send, accept unless it is a duplicate, secure, acknowledge, "
            "forget and vouch. Its id can then be collected.",
            relay.never_stalls(system),
            WORLD,
        ),
    ]
