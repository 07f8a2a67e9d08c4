"""The ids of actions, which are also what one types to take them."""

from dataclasses import fields
from functools import lru_cache

from pointstamp_checker.alone.deviations import Deviant
from pointstamp_checker.alone.instances import written_arguments
from pointstamp_checker.explorer.frames import Frame, Move
from pointstamp_checker.explorer.views import ActionView
from pointstamp_checker.moves import Ask, DiskFault
from pointstamp_model.machine import Firing
from pointstamp_spec.actions import SUPERVISOR, Crash, Receive
from pointstamp_spec.plan import Plan

_KINDS = {Ask: "checkpoint", DiskFault: "disk-fault"}


@lru_cache(8192)
def id_of(move: Move) -> str:
    """
    >>> id_of(Receive(worker=1, edge="a->b", sender=0)), id_of(Crash(SUPERVISOR))
    ('receive 1 a->b 0', 'crash supervisor')
    """
    if isinstance(move, Deviant):
        return f"{id_of(move.action)} {move.deviation}"
    if isinstance(move, Firing):
        return " ".join([move.rule, *written_arguments(move)])
    if move == Crash(SUPERVISOR):
        return "crash supervisor"
    return " ".join([kind_of(move), *(str(getattr(move, each.name)) for each in fields(move))])


def kind_of(move: Move) -> str:
    if isinstance(move, Firing):
        return move.rule
    return _KINDS.get(type(move), type(action_of(move)).__name__.lower())


def action_of(move: Move) -> Move:
    return move.action if isinstance(move, Deviant) else move


def worker_of(move: Move) -> int:
    return getattr(action_of(move), "worker", SUPERVISOR)


def stage_of(move: Move, plan: Plan | None) -> str | None:
    action = action_of(move)
    if isinstance(action, Receive) and plan is not None:
        return plan.edges[action.edge].target.node
    return getattr(action, "stage", None)


def action_views(frame: Frame, plan: Plan | None) -> list[ActionView]:
    return [
        ActionView(
            id=id_of(move),
            kind=kind_of(move),
            worker=worker_of(move),
            text=str(move),
            stage=stage_of(move, plan),
            edge=getattr(move, "edge", None),
            is_disturbance=is_disturbance,
            is_forbidden=move in frame.forbidden,
        )
        for moves, is_disturbance in ((frame.enabled, False), (frame.disturbances, True))
        for move in moves
    ]
