"""Theorems about the rules of progress tracking and recovery.

They hold for any graph, and any number of workers, records, epochs, checkpoints and crashes.
`vocabulary`, `laws` and `system` say what is assumed. `conservation`, `justification`, `safety`,
`frontiers`, `settling` and `stall` are about progress. `history`, `phases`, `cuts`, `equivalence`,
`delivery`, `publication` and `duties` are about crashes.
"""

from pointstamp_proofs.dataflow import duties
from pointstamp_proofs.dataflow.conservation import Conservation
from pointstamp_proofs.dataflow.cuts import Cuts
from pointstamp_proofs.dataflow.delivery import Delivery
from pointstamp_proofs.dataflow.equivalence import Equivalence
from pointstamp_proofs.dataflow.frontiers import never_move_back
from pointstamp_proofs.dataflow.publication import Publication
from pointstamp_proofs.dataflow.safety import Safety
from pointstamp_proofs.dataflow.settling import Settling
from pointstamp_proofs.dataflow.stall import Liveness
from pointstamp_proofs.dataflow.system import dataflow_system
from pointstamp_proofs.dataflow.world import small_world
from pointstamp_proofs.kernel import Fact, Theorem
from pointstamp_spec.rulebook import RULEBOOK, Rulebook


def theorems(rulebook: Rulebook = RULEBOOK) -> list[Theorem]:
    system = dataflow_system(rulebook)
    counting, cuts = Conservation(system), Cuts(system)
    safety, delivery = Safety(counting), Delivery(cuts)
    settling, history = Settling(counting), Equivalence(safety, cuts)
    publication = Publication(cuts, history, delivery)
    world = small_world(system)

    def theorem(name: str, prose: str, *parts: Fact) -> Theorem:
        return Theorem(name, prose, parts, world)

    return [
        theorem(
            "progress-safety",
            "If a worker's view has no positive count that could result in a pointstamp, then no "
            "message or capability could result in it, then or later, short of a recovery.",
            safety.seems_done_is_done,
            safety.done_stays_done,
        ),
        theorem(
            "notification-safety",
            "When a vertex is notified of a time, no message or capability on any worker could "
            "result in that time at an input of the vertex, then or later, short of a recovery.",
            safety.notify_waits,
            safety.done_stays_done,
        ),
        theorem(
            "frontiers-never-move-back",
            "Once a worker's frontier has passed a pointstamp, no step but a recovery brings it "
            "back, in whatever order announcements from different workers arrive.",
            never_move_back(safety),
        ),
        theorem(
            "no-stall",
            "With all updates delivered and work outstanding, a feed, a receive or a notify is "
            "enabled, or a vertex can start, if no worker is paused or down and each open input "
            "has a feeding left.",
            Liveness(counting, settling, cuts.phases).work_can_go_on,
        ),
        theorem(
            "exactly-once-delivery",
            "In the history that survives any crashes, each message that was sent has been "
            "received once or is on its way, in order, and nothing else has been received. "
            "Each feeding of an input is taken once, in order.",
            delivery.delivered_once,
            *delivery.logs,
            *duties.input_is_taken_once(system),
        ),
        theorem(
            "exactly-once-publication",
            "Across any crashes, a publication shows each output message of the committed history "
            "once, when its turn has come. Nothing else is shown, and nothing is taken back. A "
            "publication that is owed can be made whenever no worker is down.",
            publication.never_twice,
            publication.none_missing,
            publication.had_its_turn,
            publication.never_taken_back,
            *duties.publication_happens(system, cuts.phases),
        ),
        theorem(
            "consistent-cut",
            "The images and the output of a committed checkpoint are the parts of one global state "
            "of the surviving history. So no message is in it twice, missing, or not yet sent.",
            cuts.durable,
            cuts.committed,
            publication.outstanding,
            delivery.cut_loses_nothing,
        ),
        theorem(
            "recovery-equivalence",
            "The callbacks that survive any crashes follow each other by the rules, with no "
            "checkpoint or failure between them, when each view is the true count. Flushes and "
            "learns alone can always make it so. Every worker can recover, and whenever none is "
            "down, the real state and the real output are those at the end of that history.",
            history.real_is_last,
            cuts.output_current,
            history.only_callbacks,
            *history.legal,
            history.true_views,
            *history.growth,
            duties.state_is_kept(system),
            *duties.recovery_ends(system, cuts.phases),
            settling.views_are_true,
            *settling.comes_to_an_end,
        ),
    ]
