"""The interpreter of Brooklet's rule, which runs a program's real functions.

Items and variables are frozen. A function gets copies, so it can change no configuration.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pointstamp_model.frozen import Frozen
from pointstamp_model.machine import Firing, Machine
from pointstamp_model.state import State
from pointstamp_spec.brooklet import INVOKE, items, reader, store
from pointstamp_spec.brooklet_syntax import MalformedError, Operator, Program
from pointstamp_spec.errors import FlowError
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.rulebook import BROOKLET, RuleSet

Chooser = Callable[[Sequence[str]], str]
"""Picks one of the queues that can fire."""


class UnfinishedError(FlowError):
    """A run, or a search of all runs, went past its limit."""


@dataclass(frozen=True)
class Configuration:
    """The queues and the variables. Whatever it hands out is a copy."""

    state: State

    def queue(self, name: str) -> list[Any]:
        return [item.thaw() for item in self.state.read(items, name)]

    def variable(self, name: str) -> Any:
        return dict(self.state.read(store))[name].thaw()


class Brooklet:
    """The runs of one program. A queue has one consumer, so it names a firing.

    >>> def add(item, port, total):
    ...     return [total + item], total + item
    >>> adder = Operator("add", add, ("a", "b"), ("sums",), reads=("total",), writes=("total",))
    >>> model = Brooklet(Program(("a", "b"), ("sums",), (adder,)))
    >>> start = model.initial({"a": [1], "b": [10]}, {"total": 0})
    >>> model.enabled(start), model.fire(start, "b").queue("sums")
    (['a', 'b'], [10])
    >>> [end.queue("sums") for end in model.outcomes(start)]
    [[1, 11], [10, 11]]
    """

    def __init__(self, program: Program, rule_set: RuleSet = BROOKLET) -> None:
        self.program = program
        self.machine = Machine(rule_set, {Sort.QUEUE: program.queues})
        on_copies = [replace(each, function=_on_copies(each)) for each in program.operators]
        self._readers = {queue: each for each in on_copies for queue in each.inputs}

    def initial(
        self,
        queues: Mapping[str, Iterable[Any]] | None = None,
        variables: Mapping[str, Any] | None = None,
    ) -> Configuration:
        """A queue that is not given starts empty, and a variable as None."""
        values = tuple(
            (name, Frozen((variables or {}).get(name))) for name in self.program.variables
        )
        state = State({(reader.name, (queue,)): each for queue, each in self._readers.items()})
        configuration = Configuration(state.with_cells({(store.name, ()): values}))
        for queue, first_items in (queues or {}).items():
            configuration = self.push(configuration, queue, first_items)
        return configuration

    def push(self, configuration: Configuration, queue: str, more: Iterable[Any]) -> Configuration:
        """Append input. A firing sees only a queue's head, so it might have been there at first."""
        self._require_queue(queue)
        longer = (*configuration.state.read(items, queue), *map(Frozen, more))
        return Configuration(configuration.state.with_cells({(items.name, (queue,)): longer}))

    def enabled(self, configuration: Configuration) -> list[str]:
        return [str(each.arguments[0]) for each in self.machine.enabled(configuration.state)]

    def fire(self, configuration: Configuration, queue: str) -> Configuration:
        """Raises `ValueError` if the firing is not enabled, and whatever the function raises."""
        self._require_queue(queue)
        return Configuration(self.machine.step(configuration.state, Firing(INVOKE.name, (queue,))))

    def run(
        self, configuration: Configuration, choose: Chooser = min, most_firings: int = 1_000_000
    ) -> Configuration:
        """Fire until nothing can."""
        firings = 0
        while queues := self.enabled(configuration):
            if (firings := firings + 1) > most_firings:
                raise UnfinishedError(f"the run has not ended after {most_firings:,} firings")
            configuration = self.fire(configuration, choose(queues))
        return configuration

    def outcomes(
        self, configuration: Configuration, most_configurations: int = 100_000
    ) -> list[Configuration]:
        """Every configuration in which some order of firing ends."""
        reached, seen, ends = [configuration], {configuration}, []
        for current in reached:
            following = [self.fire(current, queue) for queue in self.enabled(current)]
            if not following:
                ends.append(current)
            reached += [each for each in dict.fromkeys(following) if each not in seen]
            seen.update(following)
            if len(seen) > most_configurations:
                raise UnfinishedError(f"there are over {most_configurations:,} configurations")
        return ends

    def _require_queue(self, queue: str) -> None:
        if queue not in self.machine.domains[Sort.QUEUE]:
            raise MalformedError(f"the program has no queue {queue!r}")


def _on_copies(operator: Operator) -> Callable[..., Sequence[Any]]:
    queues, variables = len(operator.outputs), len(operator.writes)

    def function(item: Frozen, port: int, *read: Frozen) -> Sequence[Any]:
        results = operator.function(item.thaw(), port, *(value.thaw() for value in read))
        if not isinstance(results, Sequence) or len(results) != queues + variables:
            raise MalformedError(
                f"the function of {operator.name} must give {queues + variables} results: the "
                f"items for each of {list(operator.outputs)}, then each of {list(operator.writes)}"
            )
        sent = [tuple(map(Frozen, each)) for each in results[:queues]]
        return [*sent, *map(Frozen, results[queues:])]

    return function
