"""Drills take the runtime through what a short run in lock step with the model cannot show.

A drill's schedule is a list of whole operations, so it is shrunk, saved and replayed as any other.
"""

from pointstamp_checker.drills.balancing import PlanDrill, RebalanceDrill
from pointstamp_checker.drills.drill import Drill
from pointstamp_checker.drills.failures import FailureDrill
from pointstamp_checker.drills.frontiers import FrontierDrill
from pointstamp_checker.drills.guards import GuardDrill
from pointstamp_checker.drills.life.drill import LifeDrill, MovingLifeDrill
from pointstamp_checker.drills.life.editing import EditingDrill
from pointstamp_checker.drills.life.uneven import UnevenLifeDrill
from pointstamp_checker.drills.life.vetted import VettedLifeDrill
from pointstamp_checker.drills.nodes import NodesDrill
from pointstamp_checker.drills.reports import ReportDrill
from pointstamp_checker.drills.scheduling import SchedulingDrill
from pointstamp_checker.drills.state import StateDrill
from pointstamp_checker.drills.store import StoreDrill
from pointstamp_checker.drills.streams.drill import LenientStreamDrill, StreamDrill, WeakStreamDrill

# These names are part of the stored format.
DRILLS: dict[str, type[Drill]] = {
    "life": LifeDrill,
    "moving-life": MovingLifeDrill,
    "uneven-life": UnevenLifeDrill,
    "vetted-life": VettedLifeDrill,
    "editing": EditingDrill,
    "store": StoreDrill,
    "state": StateDrill,
    "frontiers": FrontierDrill,
    "reports": ReportDrill,
    "scheduling": SchedulingDrill,
    "nodes": NodesDrill,
    "plans": PlanDrill,
    "rebalancing": RebalanceDrill,
    "guards": GuardDrill,
    "failures": FailureDrill,
    "stream": StreamDrill,
    "weak-stream": WeakStreamDrill,
    "lenient-stream": LenientStreamDrill,
}
