"""The tree of runs. It holds moves, and for each engine that has taken one, the frame."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pointstamp_checker.explorer.frames import Engine, Frame, Move
from pointstamp_checker.explorer.naming import id_of
from pointstamp_checker.explorer.views import BranchView


@dataclass(eq=False, repr=False)
class Node:
    id: int
    branch: int
    parent: "Node | None" = None
    move: Move = None
    depth: int = 0
    children: dict[Move, "Node"] = field(default_factory=dict)
    latest: "Node | None" = None
    """The child that a redo leads to."""
    frames: dict[Engine, Frame] = field(default_factory=dict)

    def onwards(self) -> Iterator["Node"]:
        node: Node | None = self
        while node is not None:
            yield node
            node = node.latest


@dataclass
class _Branch:
    first: Node
    last: Node


class Tree:
    """Its `line` is the current run, as far as the engine can take it."""

    def __init__(self, engine: Engine) -> None:
        self._root = Node(0, 0)
        self._size = 1
        self._branches = [_Branch(self._root, self._root)]
        self.engine = engine
        self.line: list[Node] = []
        self.step = 0
        self.replay(engine)

    @property
    def node(self) -> Node:
        return self.line[self.step]

    @property
    def frame(self) -> Frame:
        return self.frame_at(self.step)

    @property
    def obstacle(self) -> Node | None:
        """The step after the line's last, which this engine cannot take."""
        return self.line[-1].latest

    def frame_at(self, step: int) -> Frame:
        return self.line[step].frames[self.engine]

    def take(self, move: Move) -> None:
        parent = self.node
        child = parent.children.get(move)
        if child is None:
            frame = self.engine.advance(self.frame, move)
            child = self._grow(parent, move)
            child.frames[self.engine] = frame
        if self.line[self.step + 1 : self.step + 2] != [child]:
            self.line[self.step + 1 :] = self._reach(self.engine, child)
            parent.latest = child
        self.step += 1

    def replay(self, engine: Engine) -> None:
        """Take the current run in another engine, and stay as near as possible to this step."""
        self.line, self.engine = self._reach(engine, self._root), engine
        self.step = min(self.step, len(self.line) - 1)

    def switch_to(self, branch: int) -> None:
        node = self._branches[branch].last
        while node.parent is not None:
            node.parent.latest, node = node, node.parent
        self.replay(self.engine)
        self.step = len(self.line) - 1

    def branches(self) -> list[BranchView]:
        *_, last = self.line[-1].onwards()
        views = []
        for number, branch in enumerate(self._branches):
            first = branch.first if number else next(iter(self._root.children.values()), None)
            views.append(
                BranchView(
                    branch=number,
                    leaves_after=max(branch.first.depth - 1, 0),
                    first=id_of(first.move) if first else "",
                    steps=branch.last.depth,
                    is_current=number == last.branch,
                )
            )
        return views

    def _grow(self, parent: Node, move: Move) -> Node:
        branch = len(self._branches) if parent.children else parent.branch
        child = parent.children[move] = Node(self._size, branch, parent, move, parent.depth + 1)
        self._size += 1
        if branch == len(self._branches):
            self._branches.append(_Branch(child, child))
        self._branches[branch].last = child
        return child

    def _reach(self, engine: Engine, first: Node) -> list[Node]:
        """The nodes from this one on that the engine can take."""
        reached = []
        for node in first.onwards():
            if engine not in node.frames:
                if node.parent is None:
                    node.frames[engine] = engine.begin()
                elif engine.allows(before := node.parent.frames[engine], node.move):
                    node.frames[engine] = engine.advance(before, node.move)
                else:
                    break
            reached.append(node)
        return reached
