"""The shape of a program: who is at each end of a queue, and which operators must run together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from pointstamp.river.program import Feed, Input, Operator, Program


@dataclass(frozen=True)
class Unit:
    """Operators that run as one vertex, producers first, and the queues that cross its edge."""

    operators: tuple[Operator, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(operator.name for operator in self.operators)

    @property
    def queues(self) -> tuple[str, ...]:
        """Those that its operators consume, from inside or outside."""
        return tuple(queue for operator in self.operators for queue in operator.inputs)

    @property
    def is_stateless(self) -> bool:
        return not any(operator.writes or operator.hears_ends for operator in self.operators)


def input_queues(program: Program) -> list[str]:
    declared = ((each.name,) if isinstance(each, Input) else each.queues for each in program.inputs)
    return [queue for queues in declared for queue in queues]


class Topology:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.operators = {operator.name: operator for operator in program.operators}
        self.producers = {queue: each for each in program.operators for queue in each.outputs}
        self.consumers = {queue: each for each in program.operators for queue in each.inputs}
        self.scattered = {
            each.name
            for each in program.inputs
            if isinstance(each, Input) and each.feed is Feed.SCATTERED
        }
        self._successors = {
            name: [self.consumers[queue].name for queue in each.outputs if queue in self.consumers]
            for name, each in self.operators.items()
        }
        components = _strong_components(self._successors)
        self._ranks = {name: rank for rank, name in enumerate(n for c in components for n in c)}
        self.on_cycles = {
            name
            for component in components
            for name in component
            if len(component) > 1 or name in self._successors[name]
        }

    def sharers(self) -> dict[str, list[str]]:
        """The operators that use each variable. One that is never written needs no lock."""
        users: dict[str, list[str]] = {v: [] for o in self.program.operators for v in o.writes}
        for operator in self.program.operators:
            for variable in dict.fromkeys(operator.reads + operator.writes):
                if variable in users:
                    users[variable].append(operator.name)
        return users

    def units(self, fused: Iterable[Sequence[str]] = ()) -> list[Unit]:
        """The lock classes, joined where they are fused or on one cycle. Producers come first."""
        links = {name: list(successors) for name, successors in self._successors.items()}
        # Links both ways put operators in one component, with all that lies between them.
        for first, *others in [*self.sharers().values(), *fused]:
            for other in others:
                links[first].append(other)
                links[other].append(first)
        return [self._unit(names) for names in _strong_components(links)]

    def downstream(self, queues: Iterable[str]) -> set[str]:
        """These queues, and all that their items can affect, also by way of a variable."""
        sharers = self.sharers()
        reached, waiting = set(queues), [self.consumers.get(queue) for queue in queues]
        seen: set[str] = set()
        while waiting:
            operator = waiting.pop()
            if operator and operator.name not in seen:
                seen.add(operator.name)
                reached.update(operator.outputs)
                waiting += [self.consumers.get(queue) for queue in operator.outputs]
                waiting += [self.operators[name] for v in operator.writes for name in sharers[v]]
        return reached

    def _unit(self, names: Sequence[str]) -> Unit:
        operators = tuple(self.operators[n] for n in sorted(names, key=self._ranks.__getitem__))
        consumed = dict.fromkeys(queue for operator in operators for queue in operator.inputs)
        produced = dict.fromkeys(queue for operator in operators for queue in operator.outputs)
        return Unit(
            operators,
            inputs=tuple(queue for queue in consumed if queue not in produced),
            outputs=tuple(queue for queue in produced if queue not in consumed),
        )


def _strong_components(links: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """Kosaraju's algorithm, which gives them in topological order."""
    backwards: dict[str, list[str]] = {name: [] for name in links}
    for name, targets in links.items():
        for target in targets:
            backwards[target].append(name)
    seen: set[str] = set()
    finished = [each for name in reversed(list(links)) for each in _postorder(name, links, seen)]
    seen = set()
    components = (_postorder(name, backwards, seen) for name in reversed(finished))
    return [component for component in components if component]


def _postorder(start: str, links: Mapping[str, Sequence[str]], seen: set[str]) -> list[str]:
    if start in seen:
        return []
    seen.add(start)
    order, path = [], [(start, iter(links[start]))]
    while path:
        following = next((name for name in path[-1][1] if name not in seen), None)
        if following is None:
            order.append(path.pop()[0])
        else:
            seen.add(following)
            path.append((following, iter(links[following])))
    return order
