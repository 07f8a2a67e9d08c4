"""The surviving history, kept just as the proofs keep theirs.

It takes each callback of the real run, with the same outcome, by the same rule, from its own last
state. There nobody is paused or down, and each view is the true count.
"""

from functools import cache

from pointstamp_checker.alone import claims
from pointstamp_checker.alone.world import History, World, by_channel, essence
from pointstamp_checker.protocols.instance import Breach
from pointstamp_model import Model, State, Step
from pointstamp_model.compile import Bindings, Compiler
from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import Action, Receive
from pointstamp_spec.bag import Bag
from pointstamp_spec.graph import Role
from pointstamp_spec.language import operators as op
from pointstamp_spec.pointstamps import Channel, Pointstamp

_OF_RECOVERY = frozenset(variable.name for variable in recovery.VARIABLES)


class Historian:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._workers = range(model.program.workers)
        self._compiled = cache(Compiler(model.order, model.program.workers).rule)

    def longer(self, world: World, action: Action, step: Step) -> tuple[History, list[Breach]]:
        """The history with one more callback, and what is false if that does not fit it."""
        history, breaches = world.history, []
        in_flight, outputs = history.in_flight, history.outputs
        if isinstance(action, Receive):
            channel = Channel(action.edge, action.sender, action.worker)
            taken = next(m for m in world.state.read(rules.network) if m.channel == channel)
            oldest = next((i for i, m in enumerate(in_flight) if m.channel == channel), None)
            if oldest is not None and in_flight[oldest] == taken:
                in_flight = in_flight[:oldest] + in_flight[oldest + 1 :]
            elif world.is_live:
                message = f"{action}, but not the oldest message of the surviving history"
                breaches.append(Breach(claims.EXACTLY_ONCE_DELIVERY, message))
            if self._model.program.plan.stages[taken.pointstamp.location.stage].role is Role.OUTPUT:
                outputs = by_channel(*outputs, taken)
        if step.sent:
            in_flight = by_channel(*in_flight, *step.sent)

        state, keeps_its_rule = self._repeated(world, action, step)
        if not keeps_its_rule:
            message = f"{action}, which it could not do after the surviving history"
            breaches.append(Breach(claims.RECOVERY_EQUIVALENCE, message))
        return History(state, in_flight, outputs, is_empty=False), breaches

    def _repeated(self, world: World, action: Action, step: Step) -> tuple[State, bool]:
        """The updates are made even if a guard is false, so that no other claim is blamed."""
        rule = self._compiled(self._model.rules[type(action)])
        bindings: Bindings = {
            **{name.name: getattr(action, name.name) for name in rule.rule.parameters},
            **{name.name: getattr(step, name.name) for name in rule.rule.outcome},
        }
        before, keeps_its_rule = self._without_failure(world), True
        try:
            keeps_its_rule = rule.allows(before, bindings) and rule.keeps_contract(before, bindings)
            after = before.with_cells(dict(rule.changes(before, bindings)))
        except Exception:  # The proofs allow any value for a term that has none.
            after = before
        after = after.with_cells(
            {(rules.held.name, (w,)): self._capabilities(after, w) for w in self._workers}
        )
        return essence(after), keeps_its_rule

    def _without_failure(self, world: World) -> State:
        work = self._model.true_counts(world.history.state)
        cells = {cell: each for cell, each in world.state.cells.items() if cell[0] in _OF_RECOVERY}
        cells |= {(rules.view.name, (worker,)): work for worker in self._workers}
        return world.history.state.with_cells(cells)

    def _capabilities(self, state: State, worker: int) -> Bag[Pointstamp]:
        own = state.read(rules.claims, worker)
        counts: Bag[Pointstamp] = op.capabilities.meaning(self._model.order, own)
        return counts
