"""The single actions that the production scheduler takes in the turns of a schedule."""

from contextlib import suppress

from pointstamp.worker.effects import Effect
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Schedule
from pointstamp_checker.systems.observed import ObservedCore
from pointstamp_checker.systems.policy import PolicySystem
from pointstamp_spec.actions import Action
from pointstamp_spec.plan import Plan


class _NotingCore(ObservedCore):
    def __init__(self, plan: Plan, worker: int, workers: int, taken: list[Action]) -> None:
        super().__init__(plan, worker, workers)
        self._noted = taken

    def take(self, action: Action) -> list[Effect]:
        self._noted.append(action)
        return super().take(action)


def actions_in(scenario: Scenario, schedule: Schedule) -> list[Action]:
    """In order, up to one that fails. A schedule with checkpoints gives none."""
    setting, moves, _ = schedule
    taken: list[Action] = []
    if setting.budget is None or setting.checkpoints:
        return taken
    program = scenario.program(setting)
    with suppress(Exception):  # The failure may be the very fault that the schedule shows.
        workers = range(program.workers)
        cores = [_NotingCore(program.plan, each, len(workers), taken) for each in workers]
        system = PolicySystem(program, setting.budget, cores)
        system.start()
        for move in moves:
            system.take(move)
    return taken
