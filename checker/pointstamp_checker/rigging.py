"""What a setting calls for: the system that runs, and the monitors that judge its history."""

from collections.abc import Callable

from pointstamp_checker.drills import DRILLS
from pointstamp_checker.monitors.exactly_once import ExactlyOnce
from pointstamp_checker.monitors.monitor import Monitor
from pointstamp_checker.monitors.notification_safety import NotificationSafety
from pointstamp_checker.monitors.publication import Publication
from pointstamp_checker.monitors.recovery_equivalence import RecoveryEquivalence
from pointstamp_checker.monitors.termination import Termination
from pointstamp_checker.schedule import Setting
from pointstamp_checker.systems.cluster import Cluster
from pointstamp_checker.systems.policy import PolicySystem
from pointstamp_checker.systems.recovering import RecoveringSystem
from pointstamp_checker.systems.system import System
from pointstamp_model import Model
from pointstamp_spec.program import Program


def system_for(
    program: Program, setting: Setting, make_cluster: Callable[[Program], Cluster]
) -> tuple[System, Cluster | None]:
    """The system; and the same again, if the model can follow it step by step."""
    if setting.drill:
        return DRILLS[setting.drill](program), None
    if setting.checkpoints:
        recovering = RecoveringSystem(program, setting)
        return recovering, recovering if setting.budget is None else None
    if setting.budget is not None:
        return PolicySystem(program, setting.budget), None
    cluster = make_cluster(program)
    return cluster, cluster


def protocol_monitors(
    program: Program, setting: Setting, model_for: Callable[[Setting], Model]
) -> list[Monitor]:
    """Those that need no other run, and nothing from the user."""
    if setting.drill:
        return []  # It judges itself.
    monitors: list[Monitor] = [
        NotificationSafety(),
        ExactlyOnce(program.plan, program.workers),
        Termination(program.plan, program.workers),
    ]
    if not setting.checkpoints:
        return monitors
    crash_free = model_for(setting._replace(checkpoints=None))
    return [RecoveryEquivalence(crash_free), Publication(), *monitors]
