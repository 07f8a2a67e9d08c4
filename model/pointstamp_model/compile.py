"""The Python reading of the rules: each term is written out as Python, and becomes a function.

A term is a pure function of its *leaves*, the cells and parameters that it mentions. Runs meet the
same few values again and again, so each guard, update and abbreviation remembers its results.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, partial
from types import CodeType
from typing import Any

from pointstamp_model.state import EMPTY, Cell, State
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.language.terms import (
    Abbreviation,
    Call,
    Name,
    Quantified,
    Read,
    Rule,
    Sort,
    Term,
    Update,
)

Bindings = dict[str, Any]
"""The value of each `Name`, by its name."""

Evaluator = Callable[[State, Bindings], Any]
Assigner = Callable[[State, Bindings], Iterable[tuple[Cell, Hashable]]]

Scope = dict[Hashable, str]
"""The Python variable that holds a leaf, for those that are in one."""

_REMEMBERED_RESULTS = 2048


class CompiledRule:
    """A step needs a rule's parts all at once. One by one, they only serve to explain it."""

    def __init__(self, rule: Rule, compiler: "Compiler") -> None:
        self.rule = rule
        self.allows = compiler.term(*rule.guards)
        self.keeps_contract = compiler.term(*rule.contract)
        self.changes = compiler.update(*rule.updates)
        self._compiler = compiler

    @cached_property
    def guards(self) -> list[Evaluator]:
        return [self._compiler.term(guard) for guard in self.rule.guards]

    @cached_property
    def contract(self) -> list[Evaluator]:
        return [self._compiler.term(clause) for clause in self.rule.contract]

    @cached_property
    def updates(self) -> list[Assigner]:
        return [self._compiler.update(update) for update in self.rule.updates]


class Compiler:
    """Compiles terms for one plan and one number of workers.

    >>> from pointstamp_spec import rules
    >>> from pointstamp_spec.plan import Plan
    >>> Compiler(CouldResultIn(Plan({}, {})), workers=2).source(rules.FLUSH.guards[0], {})
    "nonzero_0(state.cells.get(('unsent', (bindings['worker'], )), empty_1))"
    """

    def __init__(
        self,
        order: CouldResultIn,
        workers: int,
        domains: Mapping[Sort, Iterable[Hashable]] | None = None,
    ) -> None:
        self._order = order
        domains = {Sort.WORKER: range(workers), **(domains or {})}
        self._globals: dict[str, Any] = {sort.name: values for sort, values in domains.items()}
        self._names: dict[Hashable, str] = {}

    def rule(self, rule: Rule) -> CompiledRule:
        return CompiledRule(rule, self)

    def term(self, *terms: Term) -> Evaluator:
        """One term, or several conjoined."""
        return self._function(self._remembered({}, *terms))

    def update(self, *updates: Update) -> Assigner:
        return self._function(f"[{', '.join(map(self._assignments, updates))}]")

    def source(self, term: Term, scope: Scope) -> str:
        match term:
            case Name() | Read() if _key(term) in scope:
                return scope[_key(term)]
            case Name(name=name):
                return f"bindings[{name!r}]"
            case Read(sort=sort):
                empty = self._global("empty", sort, lambda: EMPTY[sort])
                return f"state.cells.get({self._cell(term, scope)}, {empty})"
            case Call(operator=operator, arguments=arguments):
                meaning = operator.meaning
                meaning = partial(meaning, self._order) if operator.reads_plan else meaning
                function = self._global(operator.name, operator, lambda: meaning)
                return f"{function}({', '.join(self.source(each, scope) for each in arguments)})"
            case Abbreviation(definition=definition):
                return self._remembered(scope, definition)
            case Quantified(universal=universal, bound=bound, domain=domain, body=body):
                inner = _binding(scope, [bound])
                cases = f"for {inner[bound.name]} in {self.source(domain, scope)}"
                return f"{'all' if universal else 'any'}({self.source(body, inner)} {cases})"
        raise TypeError(f"not a term: {term!r}")

    def _remembered(self, scope: Scope, *terms: Term) -> str:
        """A call, on its leaves, of a function that remembers one term or several conjoined."""
        if len(terms) == 1 and isinstance(terms[0], Name | Read):
            return self.source(terms[0], scope)
        leaves = _distinct_leaves(terms)

        def define() -> Any:
            inner = _binding({}, leaves)
            if len(terms) == 1:
                body = self.source(terms[0], inner)
            else:
                body = " and ".join(self._remembered(inner, term) for term in terms) or "True"
            return lru_cache(_REMEMBERED_RESULTS)(self._function(body, ", ".join(inner.values())))

        arguments = ", ".join(self.source(leaf, scope) for leaf in leaves)
        return f"{self._global('term', terms, define)}({arguments})"

    def _assignments(self, update: Update) -> str:
        """Items of a list, each a cell and its new value."""
        scope = _binding({}, update.for_each)
        cell, value = self._cell(update.target, scope), self._remembered(scope, update.value)
        if not update.for_each and update.where is None:
            return f"({cell}, {value})"
        loops = [f"for {scope[name.name]} in {name.sort.name}" for name in update.for_each]
        cases = " ".join(loops) or "for _ in [0]"
        condition = "True" if update.where is None else self.source(update.where, scope)
        return f"*[({cell}, {value}) {cases} if {condition}]"

    def _cell(self, term: Read, scope: Scope) -> str:
        indices = "".join(f"{self.source(index, scope)}, " for index in term.indices)
        return f"({term.variable.name!r}, ({indices}))"

    def _global(self, hint: str, key: Hashable, make: Callable[[], object]) -> str:
        """The name by which the generated code refers to a value."""
        if key not in self._names:
            self._names[key] = f"{hint if hint.isidentifier() else 'value'}_{len(self._names)}"
            self._globals[self._names[key]] = make()
        return self._names[key]

    def _function(self, expression: str, parameters: str = "state, bindings") -> Evaluator:
        function: Evaluator = eval(_code(f"lambda {parameters}: {expression}"), self._globals)
        return function


@lru_cache(maxsize=4096)
def _distinct_leaves(terms: tuple[Term, ...]) -> list[Name | Read]:
    return list({_key(leaf): leaf for term in terms for leaf in _leaves(term)}.values())


def _leaves(term: Term) -> Iterator[Name | Read]:
    match term:
        case Name() | Read():
            yield term
        case Call(arguments=arguments):
            yield from (leaf for argument in arguments for leaf in _leaves(argument))
        case Abbreviation(definition=definition):
            yield from _leaves(definition)
        case Quantified(bound=bound, domain=domain, body=body):
            yield from _leaves(domain)
            yield from (leaf for leaf in _leaves(body) if _key(leaf) != bound.name)


def _key(leaf: Name | Read) -> Hashable:
    """Equal for two mentions of one leaf."""
    if isinstance(leaf, Name):
        return leaf.name
    return leaf.variable, *(
        index.name if isinstance(index, Name) else index for index in leaf.indices
    )


def _binding(scope: Scope, leaves: Iterable[Name | Read]) -> Scope:
    # A name that is bound again replaces its entry, so the scope's size is no new number.
    unused = 1 + max((int(variable[1:]) for variable in scope.values()), default=-1)
    return scope | {_key(leaf): f"x{number}" for number, leaf in enumerate(leaves, unused)}


@lru_cache(maxsize=4096)
def _code(source: str) -> CodeType:
    return compile(source, "<rules>", "eval")
