"""Looking for a run that makes a claim false: at random, breadth first, and then for a shorter."""

from collections import Counter, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from random import Random

from pointstamp_checker.alone.subject import Finding, Move, Node, Subject
from pointstamp_checker.choosers import UNFAIR_STEPS, Fair

Chooser = Callable[[Node], Move | None]
"""Gives None to end the run."""

_STEPS_TO_SHRINK = 20_000
_SHORT = 24


@dataclass
class Run:
    moves: list[Move] = field(default_factory=list)
    findings: dict[str, Finding] = field(default_factory=dict)
    """The first for each claim."""
    has_ended: bool = False
    """Whether it came to a state with no work left to do."""
    is_cut: bool = False
    """Whether it reached its limit of steps."""


def run(subject: Subject, choose: Chooser, limit: int, until: Collection[str] = ()) -> Run:
    """Takes steps up to the limit, or until one of some claims is false."""
    done = Run()
    node, breaches = subject.begin()
    while True:
        for breach in breaches:
            if breach.theorem not in done.findings:
                done.findings[breach.theorem] = Finding(subject, tuple(done.moves), breach)
        if node is None or any(breach.theorem in until for breach in breaches):
            return done
        if (move := choose(node)) is None:
            done.has_ended = not subject.moves(node)
            return done
        if len(done.moves) == limit:
            done.is_cut = True
            return done
        taken = subject.take(node, move)
        if taken.node is None and not taken.breaches:
            breaches = ()  # The contract refused a deviation.
        else:
            done.moves.append(move)
            node, breaches = taken


def fairly(subject: Subject) -> Chooser:
    fair = Fair()
    return lambda node: fair(moves) if (moves := subject.moves(node)) else None


def skipping(subject: Subject, moves: Iterable[Move]) -> Chooser:
    """Takes the listed moves, and leaves out those that are not enabled when their turn comes."""
    left = iter(moves)
    return lambda node: next((move for move in left if subject.allows(node, move)), None)


def randomly(subject: Subject, random: Random) -> Chooser:
    """Gives each strand a weight, so that some fall far behind, and each disturbance a delay.

    In the end it turns fair.
    """
    spread, unrest = random.choice([0, 4, 8, 16]), random.choice([0.05, 0.3, 2])
    weights: dict[Hashable, float] = {}
    patience = random.choice([2, 6, 12, 30])
    delays: dict[str, float] = {}
    fair, steps = fairly(subject), 0

    def weight(move: Move) -> float:
        if (strand := subject.strand_of(move)) not in weights:
            weights[strand] = 2 ** (spread * random.random())
        return weights[strand]

    def is_due(disturbance: Move) -> bool:
        if (rule := subject.rule_of(disturbance)) not in delays:
            delays[rule] = random.expovariate(1 / patience)
        return steps > delays[rule]

    def choose(node: Node) -> Move | None:
        nonlocal steps
        steps += 1
        if steps > UNFAIR_STEPS:
            return fair(node)
        if random.random() < 0.05:
            weights.clear()
        moves = subject.moves(node)
        disturbances = subject.disturbances(node)
        if not moves:
            return random.choice(disturbances) if disturbances and random.random() < 0.5 else None
        due = list(filter(is_due, disturbances))
        chances = [*map(weight, moves), *(unrest * weight(move) for move in due)]
        return random.choices([*moves, *due], chances)[0]

    return choose


class BreadthFirst:
    """Every run within the subject's bounds, the shortest first. It goes on when it is told to."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.findings: dict[str, Finding] = {}
        self.taken: Counter[str] = Counter()
        self.transitions = self.depth = 0
        self.has_an_end = False
        self._numbers: dict[Node, int] = {}
        self._ways: list[tuple[int, Move]] = []
        """For each state, the one from which it was first reached, and by which move."""
        self._successors: list[list[int]] = []
        self._unexplored: deque[tuple[Node, int, int]] = deque()
        node, breaches = subject.begin()
        self.findings |= {each.theorem: Finding(subject, (), each) for each in breaches}
        if node is not None:
            self._number(node, 0, None, 0)

    @property
    def states(self) -> int:
        return len(self._ways)

    @property
    def is_complete(self) -> bool:
        return not self._unexplored

    def advance(self, steps: int) -> None:
        subject, limit = self.subject, self.transitions + steps
        while self._unexplored and self.transitions < limit:
            node, number, depth = self._unexplored.popleft()
            self.depth = depth
            moves = subject.moves(node)
            self.has_an_end |= not moves
            for move in (*moves, *subject.disturbances(node)):
                after, breaches = subject.take(node, move)
                self.transitions += 1
                self.taken[subject.rule_of(move)] += 1
                for breach in breaches:
                    if breach.theorem not in self.findings:
                        way = (*self._way_to(number), move)
                        self.findings[breach.theorem] = Finding(subject, way, breach)
                if after is not None and subject.is_in_bounds(after):
                    self._successors[number].append(self._number(after, number, move, depth + 1))

    def has_a_cycle(self) -> bool:
        arrivals = Counter(state for successors in self._successors for state in successors)
        sources = [state for state in range(self.states) if not arrivals[state]]
        for source in sources:
            for state in self._successors[source]:
                arrivals[state] -= 1
                if not arrivals[state]:
                    sources.append(state)
        return len(sources) < self.states

    def _number(self, node: Node, origin: int, move: Move, depth: int) -> int:
        number = self._numbers.setdefault(node, self.states)
        if number == self.states:
            self._ways.append((origin, move))
            self._successors.append([])
            self._unexplored.append((node, number, depth))
        return number

    def _way_to(self, number: int) -> list[Move]:
        moves = []
        while number:
            number, move = self._ways[number]
            moves.append(move)
        return moves[::-1]


def shrink(finding: Finding) -> Finding:
    """Leaves out moves for as long as the same claim is false, within a bound on steps."""
    subject, claim, steps = finding.subject, finding.breach.theorem, 0
    has_shrunk = True
    while has_shrunk:
        has_shrunk = False
        for moves in _with_fewer(finding.moves):
            tried = run(subject, skipping(subject, moves), len(moves), [claim])
            steps += len(tried.moves) + 1
            if claim in tried.findings:
                finding, has_shrunk = tried.findings[claim], True
            if has_shrunk or steps > _STEPS_TO_SHRINK:
                break
    return finding


def _with_fewer(moves: Sequence[Move]) -> Iterable[Sequence[Move]]:
    size = len(moves)
    while size := size // 2:
        for start in range(0, len(moves), size):
            yield [*moves[:start], *moves[start + size :]]
    for pair in combinations(range(len(moves)), 2) if len(moves) <= _SHORT else ():
        yield [move for index, move in enumerate(moves) if index not in pair]
