"""Rules that were written elsewhere, made fit to take the places of standard ones."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from pointstamp_spec import recovery
from pointstamp_spec.errors import PointstampError
from pointstamp_spec.language import images, operators
from pointstamp_spec.language.terms import (
    Abbreviation,
    Call,
    Name,
    Operator,
    Quantified,
    Read,
    Rule,
    Sort,
    Term,
    Update,
    Variable,
)
from pointstamp_spec.rulebook import RuleSet

Part = TypeVar("Part")
Node = TypeVar("Node", bound=Term | Update)

Scope = Mapping[str, Sort]
"""The names that are bound, with their sorts."""


class RulesError(PointstampError):
    """A rules file cannot be used."""


class Replacements:
    """Rebuilds rules from the parts of a rule set, wherever it has an equal part.

    Terms are compared by identity. So a copy of a guard becomes that guard again, and a copy of a
    whole rule becomes the rule.
    """

    def __init__(self, rule_set: RuleSet) -> None:
        self._name = rule_set.name
        self._rules = {rule.name: rule for rule in rule_set.rules}
        self._variables = {variable.name: variable for variable in rule_set.variables}
        self._operators = {
            each.name: each
            for module in (operators, images)
            for each in vars(module).values()
            if isinstance(each, Operator)
        }
        self._parts: dict[Hashable, Any] = {}
        self._ranges = {Sort.WORKER}
        self._is_learning = True
        self._forms = {rule.name: self._form(rule) for rule in rule_set.rules}
        for update in rule_set.initially:
            self.update(update)
        self._is_learning = False

    def rule(self, given: Rule) -> Rule:
        """Raises `RulesError` unless the model can run it in place of the rule of its name."""
        standard = self._rules[given.name]
        try:
            for field in ("parameters", "outcome"):
                _check_names(field, getattr(given, field), getattr(standard, field))
            if given.contract and not standard.outcome:
                raise RulesError("it runs no callback, so it can have no contract; use guards")
            form = self._form(given)
            if standard is recovery.CRASH:
                self._refuse_use_of_the_victim(given)
        except RulesError as error:
            raise RulesError(f"in the rule {given.name!r}, {error}") from None
        if form == self._forms[given.name]:
            return standard
        guards, contract, updates = (
            _preferring(getattr(standard, field), known, parts)
            for field, known, parts in zip(_FIELDS, self._forms[given.name], form, strict=True)
        )
        rule = replace(
            standard, prose=given.prose, guards=guards, contract=contract, updates=updates
        )
        return self._shared((given.name, form), rule)

    def update(self, given: object) -> Update:
        """An update that says how a worker, or the whole state, begins."""
        is_for_all = isinstance(given, Update) and given.for_each
        return self._update(given, {} if is_for_all else {"worker": Sort.WORKER})

    def _refuse_use_of_the_victim(self, crash: Rule) -> None:
        try:
            self._form(replace(crash, parameters=()))
        except RulesError:
            raise RulesError(
                "no term may use the parameter 'worker' (p): what crashes may be the supervisor, "
                "which is no worker and has no cells"
            ) from None

    def _form(self, rule: Rule) -> tuple[tuple[Any, ...], ...]:
        before = _bound({}, rule.parameters)
        after = _bound(before, rule.outcome)
        guards = _each("guards", rule.guards, lambda term: self._truth(term, before))
        contract = _each("contract", rule.contract, lambda term: self._truth(term, after))
        updates = _each("updates", rule.updates, lambda update: self._update(update, after))
        targets = [update.target for update in updates if update.where is None]
        for target in targets:
            if targets.count(target) > 1:
                raise RulesError(f"two updates assign to {target.variable.name!r}; keep one")
        return guards, contract, updates

    def _truth(self, term: object, scope: Scope) -> Term:
        if not isinstance(term, Term):
            advice = "; use the operators, as in op.negation(...)" if type(term) is bool else ""
            raise RulesError(f"{term!r:.60} is not a term{advice}")
        if term.sort is not Sort.TRUTH:
            raise RulesError(f"the term is not a truth: its sort is {term.sort.name}")
        return self._term(term, scope)

    def _update(self, update: object, scope: Scope) -> Update:
        if not isinstance(update, Update):
            raise RulesError("it is not an update, like view[p].becomes(...)")
        for name in update.for_each:
            if not isinstance(name, Name) or name.name in scope:
                raise RulesError("for_each takes names that are not yet bound")
            if not self._is_learning and name.sort not in self._ranges:
                raise RulesError(f"for_each cannot range over the sort {name.sort.name}")
            self._ranges.add(name.sort)
        scope = _bound(scope, update.for_each)
        target: Any = self._term(update.target, scope)
        names: Any = tuple(self._term(name, scope) for name in update.for_each)
        for name in names:
            if names.count(name) > 1:
                raise RulesError(f"for_each lists the name {name.name!r} twice")
            if name not in target.indices:
                raise RulesError(
                    f"the for_each name {name.name!r} ({name.symbol}) is no index of "
                    f"{target.variable.name!r} there, so one cell could get several values"
                )
        where = None if update.where is None else self._truth(update.where, scope)
        return self._made(
            update,
            target=target,
            value=self._term(update.value, scope),
            for_each=names,
            where=where,
        )

    def _term(self, term: Term, scope: Scope) -> Term:
        def each(terms: Iterable[Term]) -> tuple[Term, ...]:
            return tuple(self._term(part, scope) for part in terms)

        match term:
            case Name(name=name, sort=sort):
                if scope.get(name) is not sort:
                    bound = ", ".join(scope) or "none"
                    raise RulesError(
                        f"nothing binds the name {name!r} ({term.symbol}) of sort {sort.name}; "
                        f"the names bound there are: {bound}"
                    )
                return self._shared((name, sort), term)
            case Read():
                variable = self._variable(term.variable)
                return self._made(term, variable=variable, indices=each(term.indices))
            case Call():
                operator = self._operator(term.operator)
                return self._made(term, operator=operator, arguments=each(term.arguments))
            case Abbreviation():
                definition = self._term(term.definition, scope)
                return self._made(term, symbol=term.symbol, definition=definition)
            case Quantified():
                inner = _bound(scope, [term.bound])
                return self._made(
                    term,
                    universal=term.universal,
                    bound=self._term(term.bound, inner),
                    domain=self._term(term.domain, scope),
                    body=self._term(term.body, inner),
                )
        raise RulesError(f"{term!r:.60} is not a term")

    def _variable(self, given: Variable) -> Variable:
        standard = self._variables.get(given.name)
        if standard is None:
            raise RulesError(
                f"the rules of {self._name} have no variable {given.name!r}; "
                f"they have: {', '.join(self._variables)}"
            )
        if (tuple(given.indices), given.sort) != (standard.indices, standard.sort):
            raise RulesError(f"the variable {given.name!r} must keep its indices and its sort")
        return standard

    def _operator(self, given: Operator) -> Operator:
        """One of the file's own stays as it is. It may not pass for another, to a proof."""
        if self._is_learning:
            self._operators[given.name] = given
        known = self._operators.setdefault(given.name, given)
        if _definition(known) != _definition(given):
            raise RulesError(f"there is another operator called {given.name!r}; rename this one")
        return known

    def _made(self, original: Node, **fields: Any) -> Node:
        key: Any = (type(original), *fields.values())
        if key not in self._parts:
            self._parts[key] = original if self._is_learning else replace(original, **fields)
        made: Node = self._parts[key]
        return made

    def _shared(self, key: Hashable, part: Part) -> Part:
        shared: Part = self._parts.setdefault(key, part)
        return shared


_FIELDS = ("guards", "contract", "updates")


def _preferring(
    originals: tuple[Part, ...], forms: tuple[Part, ...], parts: tuple[Part, ...]
) -> tuple[Part, ...]:
    """Several rules may have equal guards. Each keeps its own."""
    own = dict(zip(forms, originals, strict=True))
    return tuple(own.get(part, part) for part in parts)


def _each(field: str, given: object, rebuild: Callable[[object], Part]) -> tuple[Part, ...]:
    if not isinstance(given, tuple | list):
        raise RulesError(f"{field} must be a tuple; one of a single member ends in a comma")
    parts = []
    for index, part in enumerate(given):
        try:
            parts.append(rebuild(part))
        except RulesError as error:
            raise RulesError(f"{field}[{index}]: {error}") from None
    return tuple(parts)


def _bound(scope: Scope, names: Iterable[Name]) -> Scope:
    return {**scope, **{name.name: name.sort for name in names}}


def _check_names(field: str, given: object, standard: tuple[Name, ...]) -> None:
    names = given if isinstance(given, tuple | list) else [given]
    found = [(name.name, name.sort) if isinstance(name, Name) else None for name in names]
    if found != [(name.name, name.sort) for name in standard]:
        expected = ", ".join(name.name for name in standard)
        raise RulesError(f"the {field} cannot change from ({expected})")


def _definition(operator: Operator) -> object:
    """Equal for an operator and a copy of its text."""
    meaning: Any = operator.meaning
    code = getattr(meaning, "__code__", None)
    if code is None or meaning.__closure__:
        return operator
    used = [meaning.__globals__.get(name) for name in code.co_names]
    return operator.parameters, operator.sort, operator.reads_plan, _text(code), used


def _text(code: Any) -> object:
    constants = [_text(each) if hasattr(each, "co_code") else each for each in code.co_consts]
    return code.co_code, code.co_names, constants
