"""The rule that fired, and what it changed."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, Literal

from pointstamp_checker.explorer.views import ChangeView, GuardView, RuleView, ValueView
from pointstamp_checker.typesetting.fired import Cell, Fired
from pointstamp_checker.typesetting.latex import abbreviations
from pointstamp_checker.typesetting.values import cut, show
from pointstamp_model import State
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Abbreviation, Call, Name, Quantified, Read, Sort, Term

_MOST_LINES = 40

Role = Literal["parameter", "outcome", "abbreviation"]


def rule_view(fired: Fired) -> RuleView:
    rule = fired.rule
    named: dict[Role, Iterable[Name | Abbreviation]] = {
        "parameter": rule.parameters,
        "outcome": rule.outcome,
        "abbreviation": abbreviations(rule),
    }
    values = [
        ValueView(role=role, name=written(term), symbol=term.symbol, lines=_value(fired, term))
        for role, terms in named.items()
        for term in terms
    ]
    for cell in fired.consulted():
        lines = few(show(cell[0].sort, _read(fired.before, cell)))
        values.append(ValueView(role="variable", name=cell_name(cell), symbol=None, lines=lines))
    return RuleView(
        name=rule.name,
        prose=rule.prose,
        values=values,
        guards=[GuardView(text=written(g), holds=bool(fired.value(g))) for g in rule.guards],
        updates=change_views(fired.changed(), fired.before, fired.after),
    )


def change_views(cells: Iterable[Cell], before: State, after: State) -> list[ChangeView]:
    changes = []
    for cell in cells:
        old, new = (Counter(_members(cell[0].sort, _read(s, cell))) for s in (before, after))
        removed, added = few(list((old - new).elements())), few(list((new - old).elements()))
        changes.append(ChangeView(cell=cell_name(cell), removed=removed, added=added))
    return changes


def cell_name(cell: Cell) -> str:
    variable, indices = cell
    return variable.name + (f"[{', '.join(map(str, indices))}]" if indices else "")


def written(term: Term) -> str:
    """A term in plain text.

    >>> from pointstamp_spec import rules
    >>> written(rules.NOTIFY.guards[-1])
    'every y in at_inputs(v, t): every x in view[p]: not could_result_in(x, y)'
    """
    match term:
        case Name(symbol=symbol) | Abbreviation(symbol=symbol):
            return re.sub(r"\\math\w+|[\\{}]", "", symbol)
        case Read(variable=variable, indices=indices):
            return cell_name((variable, tuple(map(written, indices))))
        case Call(operator=op.negation, arguments=(claim,)):
            return f"not {written(claim)}"
        case Call(operator=operator, arguments=arguments):
            return f"{operator.name}({', '.join(map(written, arguments))})"
        case Quantified(universal=universal, bound=bound, domain=domain, body=body):
            quantifier = "every" if universal else "some"
            return f"{quantifier} {written(bound)} in {written(domain)}: {written(body)}"
    raise TypeError(f"not a term: {term!r}")


def few(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LINES
    return [*map(cut, lines[:_MOST_LINES]), *([f"and {more:,} more"] if more > 0 else [])]


def _value(fired: Fired, term: Term) -> list[str]:
    try:
        value = fired.value(term)
    except Exception:  # A changed rule may have one that depends on a quantifier's name.
        return ["no single value"]
    return few(show(term.sort, value))


def _read(state: State, cell: Cell) -> Hashable:
    value: Hashable = state.read(cell[0], *cell[1])
    return value


def _members(sort: Sort, value: Any) -> list[str]:
    if sort is Sort.ANNOUNCEMENTS:
        return [", ".join(show(Sort.COUNTS, changes)) for changes in value]
    return show(sort, value) if value or sort in (Sort.TRUTH, Sort.NUMBER, Sort.RUN) else []
