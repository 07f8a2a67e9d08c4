"""The syntax of rules: expression trees, which the model, the proofs and the docs each read."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any


class Sort(Enum):
    """What a term stands for. The comments give its value in the model."""

    TRUTH = auto()  # bool
    WORKER = auto()  # int
    STAGE = auto()  # str
    EDGE = auto()  # str
    TIME = auto()  # Time
    POINTSTAMP = auto()  # Pointstamp
    COUNTS = auto()  # Bag[Pointstamp]
    ANNOUNCEMENTS = auto()  # tuple[Bag[Pointstamp], ...], oldest first
    CHANNEL = auto()  # Channel
    MESSAGES = auto()  # tuple[Message, ...]
    CLAIMS = auto()  # frozenset[Claim]
    SCRIPT = auto()  # a tuple of pairs: an input stage, and a feeding that is opaque to the rules
    MEMORY = auto()  # the state of one worker's vertices, which is opaque too
    WORKERS = auto()  # frozenset[int]
    IMAGE = auto()  # Image
    NUMBER = auto()  # int
    LOCATION = auto()  # Location
    RUN = auto()  # int
    OBJECT = auto()  # ObjectName
    OBJECTS = auto()  # frozenset[ObjectName]
    EXTENT = auto()  # Extent
    RECORD = auto()  # Hashable
    NODE = auto()  # Hashable
    PARTITION = auto()  # Hashable
    NODES = auto()  # frozenset[Hashable], of nodes or of partitions
    MARKS = auto()  # Marks
    INSTANTS = auto()  # frozenset[float]
    QUEUE = auto()  # str
    QUEUES = auto()  # tuple[str, ...]
    OPERATOR = auto()  # a Brooklet operator, or None
    ITEM = auto()  # Hashable
    ITEMS = auto()  # tuple[Hashable, ...], oldest first
    STORE = auto()  # Store
    RESULT = auto()  # Result
    LOCKS = auto()  # frozenset[int]

    __hash__ = object.__hash__  # Quicker than an enumeration's own, and the model reads by sort.


@dataclass(frozen=True, eq=False)
class Term:
    sort: Sort

    def __bool__(self) -> bool:
        raise TypeError(
            "a term is neither true nor false until a state is given, so `and`, `or`, `not` and "
            "`if` cannot take one: list the guards that must all hold, or use an operator"
        )


@dataclass(frozen=True, eq=False)
class Name(Term):
    """A parameter of a rule, or a name that a quantifier binds."""

    name: str
    symbol: str
    """How it is typeset, in LaTeX."""


@dataclass(frozen=True, eq=False)
class Abbreviation(Term):
    """A term that is given a symbol, so that it is shown once and computed once."""

    symbol: str
    definition: Term


@dataclass(frozen=True, eq=False)
class Variable:
    """A part of the state: one value of `sort` for each tuple of indices."""

    name: str
    indices: tuple[Sort, ...]
    sort: Sort
    prose: str

    def __getitem__(self, indices: Term | tuple[Term, ...]) -> "Read":
        terms = indices if isinstance(indices, tuple) else (indices,)
        _check_sorts(self.name, self.indices, terms)
        return Read(self.sort, self, terms)


@dataclass(frozen=True, eq=False)
class Read(Term):
    """A variable's value before the step."""

    variable: Variable
    indices: tuple[Term, ...]

    def becomes(
        self, value: Term, for_each: Name | tuple[Name, ...] = (), where: Term | None = None
    ) -> "Update":
        _check_sorts(self.variable.name, (self.sort,), (value,))
        return Update(self, value, for_each if isinstance(for_each, tuple) else (for_each,), where)


@dataclass(frozen=True, eq=False)
class Operator:
    """A function that terms may call. Calling it builds a term, and computes nothing."""

    name: str
    parameters: tuple[Sort, ...]
    sort: Sort
    notation: str
    """LaTeX, in which ``#1`` stands for the first argument."""
    meaning: Callable[..., Any]
    """What it computes. Its docstring is the operator's definition in the docs."""
    reads_plan: bool = False
    """Whether `meaning` takes the plan's `CouldResultIn` before its other arguments."""

    def __call__(self, *arguments: Term) -> "Call":
        _check_sorts(self.name, self.parameters, arguments)
        return Call(self.sort, self, arguments)


@dataclass(frozen=True, eq=False)
class Call(Term):
    operator: Operator
    arguments: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Quantified(Term):
    """A claim about every pointstamp, or some pointstamp, whose count in `domain` is positive."""

    universal: bool
    bound: Name
    domain: Term
    body: Term


@dataclass(frozen=True, eq=False)
class Update:
    """A new value for `target`. With `for_each`, one for all values that satisfy `where`."""

    target: Read
    value: Term
    for_each: tuple[Name, ...] = ()
    where: Term | None = None


@dataclass(frozen=True, eq=False)
class Rule:
    """One kind of step. All its terms read the state as it was before the step."""

    name: str
    prose: str
    parameters: tuple[Name, ...]
    """The fields of the action that takes this step, by name."""
    guards: tuple[Term, ...]
    """The step is enabled when all of these hold."""
    updates: tuple[Update, ...]
    outcome: tuple[Name, ...] = ()
    """What the step's callback did. Vertex code is opaque, so these can be anything..."""
    contract: tuple[Term, ...] = ()
    """...that satisfies these guards. A callback that does not is at fault, and has no step."""


def every(bound: Name, domain: Term, body: Term) -> Term:
    _check_sorts("every", (Sort.POINTSTAMP, Sort.COUNTS, Sort.TRUTH), (bound, domain, body))
    return Quantified(Sort.TRUTH, True, bound, domain, body)


def some(bound: Name, domain: Term, body: Term) -> Term:
    _check_sorts("some", (Sort.POINTSTAMP, Sort.COUNTS, Sort.TRUTH), (bound, domain, body))
    return Quantified(Sort.TRUTH, False, bound, domain, body)


def let(symbol: str, definition: Term) -> Term:
    return Abbreviation(definition.sort, symbol, definition)


def _check_sorts(user: str, expected: tuple[Sort, ...], terms: tuple[Term, ...]) -> None:
    found = tuple(term.sort for term in terms)
    if found != expected:
        raise TypeError(f"{user} takes {[s.name for s in expected]}, not {[s.name for s in found]}")
