"""The theorems of watermarks, for any number of partitions and epochs, and any graph of nodes.

`vocabulary` reads the rules, and `laws` has the axioms. `local` bounds one node's watermarks by its
own work, and `edges` carries that downstream, on which `timers` rests. `lateness` is about one
partition, and `pace` shows that watermarks do rise.
"""

from pointstamp_proofs.kernel import Theorem
from pointstamp_proofs.watermarks import edges, lateness, local, pace, timers
from pointstamp_proofs.watermarks.vocabulary import system_of
from pointstamp_proofs.watermarks.world import WORLD
from pointstamp_spec.rulebook import Rulebook


def theorems(rulebook: Rulebook) -> list[Theorem]:
    system = system_of(rulebook)
    node = local.invariants_of_a_node(system)
    edge = edges.invariants_of_an_edge(system, node)
    routes = edges.along_routes(node, edge)
    return [
        Theorem(
            "watermarks-never-move-back",
            "No step lowers the watermark of a partition, the input watermark of a node or its "
            "output watermark, whichever partitions and streams come, fall idle or return.",
            local.never_move_back(system, node),
            WORLD,
        ),
        Theorem(
            "watermarks-never-pass-pending-work",
            "A node's output watermark is no later than its waiting records, timers and holds. Its "
            "input watermark is no later than any such work upstream, any record on its way, or "
            "any record that a partition could still read on time. The one exception is idleness: "
            "an input does not wait for an idle partition, nor a merge for an idle stream. A "
            "stream is idle only if no node that feeds it ended that epoch with pending work.",
            [node.work, node.partitions, *edges.never_pass(system, node, edge), routes],
            WORLD,
        ),
        Theorem(
            "a-timer-has-seen-every-earlier-record",
            "When a timer fires, or a record is processed in order, no earlier record waits at the "
            "node, is on its way there or can still be caused upstream, idleness apart. No earlier "
            "record joins those that wait afterwards, and none leaves them unprocessed.",
            timers.see_every_earlier_record(system, routes),
            WORLD,
        ),
        Theorem(
            "lateness-is-a-partitions-own",
            "If a partition has never been idle, and was there before anything was released, then "
            "its own records and marks alone decide which of its records are late, and at what "
            "position each goes on. Other partitions, epochs and the schedule have no say.",
            lateness.is_its_own(system, node),
            WORLD,
        ),
        Theorem(
            "watermarks-keep-up",
            "Each rule can be taken when its turn has come, and does its work. A watermark rises "
            "to the very bound that its partitions, its reports or its pending work set, so "
            "nothing else holds it back.",
            pace.keep_up(system),
            WORLD,
        ),
    ]
