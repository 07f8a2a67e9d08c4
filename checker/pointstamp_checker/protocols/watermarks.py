"""Small instances of the rules of watermarks: a graph, and the steps that each node is offered.

Some steps on offer are never enabled. They are there for changed rules that would allow them.
"""

from collections.abc import Hashable, Mapping, Sequence

from pointstamp_checker.protocols.instance import Instance, Narrowed, firings
from pointstamp_checker.protocols.watermarks_breaches import breach
from pointstamp_model.machine import Domains, Firing, Machine
from pointstamp_model.state import Cell, State
from pointstamp_spec import watermarks
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.rulebook import RULEBOOK, WATERMARKS, Rulebook

Graph = Mapping[str, Sequence[str]]
"""The nodes upstream of each node."""


class Network(Narrowed):
    """The rules of watermarks on one graph. All its inputs have the same delay and allowance."""

    def __init__(
        self,
        rulebook: Rulebook,
        graph: Graph,
        menu: Sequence[Firing] = (),
        *,
        merges: Sequence[str] = (),
        delay: int = 0,
        allowance: int = 0,
    ) -> None:
        super().__init__(WATERMARKS.under(rulebook), _domains(graph, menu), menu)
        self._settings: dict[Cell, Hashable] = {}
        for node, senders in graph.items():
            values = (frozenset(senders), node in merges, delay, allowance)
            for setting, value in zip(watermarks.SETTINGS, values, strict=True):
                self._settings[setting.name, (node,)] = value

    def initial(self) -> State:
        return super().initial().with_cells(self._settings)


def _domains(graph: Graph, menu: Sequence[Firing]) -> Domains:
    values: dict[Sort, dict[Hashable, None]] = {Sort.PARTITION: {}, Sort.NUMBER: {}}
    for firing in menu:
        for name, value in zip(RULEBOOK[firing.rule].parameters, firing.arguments, strict=True):
            values.get(name.sort, {})[value] = None
    return {**values, Sort.NODE: list(graph), Sort.TRUTH: (False, True)}


def instance(
    name: str,
    graph: Graph,
    epochs: int,
    *menu: list[Firing],
    merges: Sequence[str] = (),
    delay: int = 0,
    allowance: int = 0,
) -> Instance:
    offered = [firing for some in menu for firing in some]

    def machine(rulebook: Rulebook) -> Machine:
        return Network(rulebook, graph, offered, merges=merges, delay=delay, allowance=allowance)

    def in_bounds(state: State) -> bool:
        return all(state.read(watermarks.epoch, node) <= epochs for node in graph)

    bounds = f"{len(graph)} nodes and {epochs} epochs, with {len(offered)} steps to choose from"
    return Instance(name, bounds, machine, breach, in_bounds)


_BUSY, _BUSY_OR_IDLE = [False], [False, True]

INSTANCES = (
    instance(
        "watermarks-lateness",
        {"in": []},
        1,
        firings("join rest wake", ["in"], "p"),
        firings("read excuse divert", ["in"], "p", [0, 1, 3]),
        firings("join", ["in"], "q"),
        firings("declare", ["in"], "q", [3]),
        firings("release", ["in"]),
        delay=1,
        allowance=1,
    ),
    instance(
        "watermarks-idleness",
        {"in": []},
        1,
        firings("join rest wake end", ["in"], "pq"),
        firings("declare", ["in"], "p", [1]),
        firings("declare", ["in"], "q", [2]),
        firings("release finish", ["in"]),
    ),
    instance(
        "watermarks-return",
        {"in": []},
        1,
        firings("join rest wake", ["in"], "p"),
        firings("join", ["in"], "q"),
        firings("read", ["in"], "p", [1]),
        firings("excuse", ["in"], "p", [0]),
        firings("declare", ["in"], "q", [2]),
        firings("release", ["in"]),
        firings("report", ["in"], _BUSY_OR_IDLE),
        allowance=1,
    ),
    instance(
        "watermarks-timers",
        {"in": [], "op": ["in"]},
        1,
        firings("finish", ["in", "op"]),
        firings("emit", ["in"], ["op"], [1, 2]),
        firings("report", ["in", "op"], _BUSY),
        firings("gather", ["in"], ["op"]),
        firings("advance", ["op"]),
        firings("process fire schedule", ["op"], [1, 2]),
        firings("cancel absorb", ["op"], [1]),
    ),
    instance(
        "watermarks-chain",
        {"in": [], "op": ["in"], "out": ["op"]},
        2,
        firings("finish", ["in"]),
        firings("join wake", ["op"], "p"),
        firings("report", ["in", "op", "out"], _BUSY),
        firings("gather", ["in", "op"], ["out"]),
        firings("gather", ["in"], ["op"]),
        firings("advance", ["op", "out"]),
        firings("hold resume", ["op"], [1]),
        firings("emit", ["op"], ["out"], [1]),
    ),
    instance(
        "watermarks-merge",
        {"left": [], "right": [], "both": ["left", "right"]},
        2,
        firings("finish", ["left"]),
        firings("report", ["left"], _BUSY),
        firings("report", ["right", "both"], _BUSY_OR_IDLE),
        firings("emit", ["right"], ["both"], [1]),
        firings("gather", ["left", "right"], ["both"]),
        firings("merge", ["both"]),
        firings("linger", ["both"], [2]),
        merges=["both"],
    ),
    instance(
        "watermarks-workers",
        {"left": [], "right": [], "both": ["left", "right"]},
        1,
        firings("finish", ["left", "right"]),
        firings("report", ["left", "right"], _BUSY_OR_IDLE),
        firings("gather", ["left", "right"], ["both"]),
        firings("advance merge", ["both"]),
        firings("linger", ["both"], [2]),
    ),
    instance(
        "watermarks-unfinished",
        {"in": [], "op": ["in"]},
        1,
        firings("emit", ["in"], ["op"], [1]),
        firings("report", ["in", "op"], _BUSY_OR_IDLE),
        firings("gather", ["in"], ["op"]),
        firings("absorb schedule cancel hold resume", ["op"], [1]),
    ),
)
