"""The LaTeX reading of the proofs: each Z3 formula becomes nested runs of pieces.

A browser breaks the outermost run first, and only where the page is too narrow. Parentheses alone
carry the meaning, so no way of breaking it can change that.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import z3
from notation import Level, Shown, fill, negated

from pointstamp_proofs.logic import SYMBOLS, Expression, Kind, Z3Sort, of_kind, z3_sort
from pointstamp_proofs.lower import precedes
from pointstamp_spec.language.terms import Sort

_COMPARISONS = {
    z3.Z3_OP_EQ: "=",
    z3.Z3_OP_DISTINCT: r"\neq",
    z3.Z3_OP_LE: r"\leq",
    z3.Z3_OP_LT: "<",
    z3.Z3_OP_GE: r"\geq",
    z3.Z3_OP_GT: ">",
}
_OPERATIONS = {z3.Z3_OP_MUL: r"\cdot", z3.Z3_OP_IDIV: r"\div", z3.Z3_OP_MOD: r"\bmod"}
_CONSTANTS = {z3.Z3_OP_TRUE: r"\mathrm{true}", z3.Z3_OP_FALSE: r"\mathrm{false}"}
_SORTS = {"Int": r"\mathbb{Z}", "Bool": r"\mathbb{B}"}
_UNBROKEN = 30
"""A formula of no more characters than this stays in one piece."""


@dataclass(frozen=True)
class Run:
    """Pieces, each after a sign or none. A line may break before any of them."""

    pieces: tuple[tuple[str, "Shown | Run"], ...]
    level: Level
    denial: str = ""

    @property
    def latex(self) -> str:
        return " ".join(f"{sign} {piece.latex}".strip() for sign, piece in self.pieces)


Text = Shown | Run


class Typesetter:
    """Typesets one formula. Variables that would look alike get subscripts."""

    def __init__(self, formula: Expression) -> None:
        self._formula = formula
        self._names: dict[str, str] = {}
        for symbol in of_kind(Kind.STEP, formula) + of_kind(Kind.ANY, formula):
            self._names[symbol.name] = _unlike(symbol.notation, [*self._names.values()])

    def text(self) -> Text:
        return self._text(self._formula, ())

    def variables(self, kind: Kind) -> str:
        """Its variables of one kind, with their sorts."""
        symbols = of_kind(kind, self._formula)
        return _declared([(self._names[each.name], each.declaration.range()) for each in symbols])

    def _text(self, term: Expression, bound: tuple[str, ...]) -> Text:
        if z3.is_var(term):
            return Shown(bound[-1 - z3.get_var_index(term)])
        if z3.is_quantifier(term):
            return self._quantified(term, bound)
        if z3.is_int_value(term):
            return Shown(term.as_string(), Level.ATOM if term.as_long() >= 0 else Level.SUM)
        if _is_precedence(term):
            ends = [_flat(self._text(end, bound)) for end in term.arg(0).children()]
            return fill(r"#1 \prec #2", ends, is_claim=True)
        children = _conjuncts(term) if z3.is_and(term) else term.children()
        parts = [self._text(child, bound) for child in children]
        if term.decl().kind() != z3.Z3_OP_UNINTERPRETED:
            return _built_in(term, parts)
        symbol = SYMBOLS[term.decl().name()]
        notation = self._names.get(symbol.name, symbol.notation)
        return fill(notation, [*map(_flat, parts)], z3.is_bool(term))

    def _quantified(self, term: Expression, bound: tuple[str, ...]) -> Text:
        declared = []
        for index in range(term.num_vars()):
            name = term.var_name(index).partition("!")[0].rpartition(".")[2].strip("_")
            letter = name if len(name) == 1 else rf"\mathit{{{name}}}"
            bound += (_unlike(letter, [*bound, *self._names.values()]),)
            declared.append((bound[-1], term.var_sort(index)))
        quantifier = r"\forall" if term.is_forall() else r"\exists"
        binder = Shown(rf"{quantifier} {_declared(declared)}.\;")
        return _run([("", binder), ("", self._text(term.body(), bound))], Level.BINDER)


def _built_in(term: Expression, parts: list[Text]) -> Text:
    kind = term.decl().kind()
    if kind in _CONSTANTS:
        return Shown(_CONSTANTS[kind])
    if kind in (z3.Z3_OP_AND, z3.Z3_OP_OR):
        if len(parts) < 2:
            return parts[0] if parts else _built_in(z3.simplify(term), [])
        return _chain(r"\land" if kind == z3.Z3_OP_AND else r"\lor", parts, Level.CONNECTIVE)
    if kind == z3.Z3_OP_IMPLIES:
        return _chain(r"\Longrightarrow", parts, Level.IMPLICATION)
    if kind == z3.Z3_OP_NOT:
        return _negation(parts[0])
    if kind == z3.Z3_OP_EQ and z3.is_bool(term.arg(0)):
        return _chain(r"\Longleftrightarrow", parts, Level.IMPLICATION)
    if kind in _COMPARISONS and len(parts) == 2:
        whole = fill(f"#1 {_COMPARISONS[kind]} #2", [*map(_flat, parts)], is_claim=True)
        return _with_denial(_chain(_COMPARISONS[kind], parts, Level.RELATION), whole.denial)
    if kind == z3.Z3_OP_DISTINCT:
        return Shown(rf"\mathrm{{distinct}}({', '.join(part.latex for part in parts)})")
    if kind == z3.Z3_OP_ITE:
        return _conditional(*parts)
    return _arithmetic(term, parts)


def _arithmetic(term: Expression, parts: list[Text]) -> Text:
    kind = term.decl().kind()
    if kind in (z3.Z3_OP_ADD, z3.Z3_OP_SUB):
        first, *rest = parts
        sign = "+" if kind == z3.Z3_OP_ADD else "-"
        is_long_sum = isinstance(first, Run) and first.level is Level.SUM
        start = first.pieces if is_long_sum else [("", _above(Level.OPERATION, first))]
        return _run([*start, *((sign, _above(Level.SUM, part)) for part in rest)], Level.SUM)
    if kind == z3.Z3_OP_UMINUS:
        return Shown(f"-{_above(Level.SUM, parts[0]).latex}", Level.SUM)
    if kind in _OPERATIONS:
        factors = [_above(Level.SUM, part).latex for part in parts]
        return Shown(f" {_OPERATIONS[kind]} ".join(factors), Level.OPERATION)
    raise ValueError(f"there is no notation for Z3's {term.decl().name()}")


def _negation(claim: Text) -> Text:
    if isinstance(claim, Shown) or claim.denial:
        return negated(_flat(claim))
    return _run([(r"\neg", _above(Level.SUM, claim))], Level.NEGATION)


def _conditional(condition: Text, then: Text, otherwise: Text) -> Text:
    if (then.latex, otherwise.latex) == ("1", "0"):
        return _bracketed(condition, r"\llbracket", r"\rrbracket")
    words = [r"\mathbf{if}\;", r"\;\mathbf{then}\;", r"\;\mathbf{else}\;"]
    parts = [_above(Level.BINDER, part) for part in (condition, then, otherwise)]
    return _run(list(zip(words, parts, strict=True)), Level.BINDER)


def _chain(sign: str, parts: Sequence[Text], level: Level) -> Text:
    first, *rest = (_above(level, part) for part in parts)
    return _run([("", first), *((sign, part) for part in rest)], level)


def _run(pieces: Sequence[tuple[str, Text]], level: Level) -> Text:
    run = Run(tuple(pieces), level)
    visible = re.sub(r"\\math\w+|[{}\s]|\\;", "", run.latex)
    return _flat(run) if len(re.sub(r"\\[a-zA-Z]+", "xx", visible)) <= _UNBROKEN else run


def _flat(text: Text) -> Shown:
    return Shown(text.latex, text.level, text.denial)


def _with_denial(text: Text, denial: str) -> Text:
    return replace(text, denial=denial) if isinstance(text, Run) else text._replace(denial=denial)


def _above(level: Level, text: Text) -> Text:
    """The text, in parentheses unless it holds together more tightly than this."""
    return text if text.level > level else _bracketed(text, "(", ")")


def _bracketed(text: Text, opening: str, closing: str) -> Text:
    if isinstance(text, Shown):
        return Shown(f"{opening} {text.latex} {closing}")
    return Run(((opening, _followed_by(text, closing)),), Level.ATOM)


def _followed_by(text: Text, closing: str) -> Text:
    if isinstance(text, Shown):
        return Shown(f"{text.latex} {closing}")
    *pieces, (sign, last) = text.pieces
    return replace(text, pieces=(*pieces, (sign, _followed_by(last, closing))))


def _is_precedence(term: Expression) -> bool:
    if not z3.is_and(term) or term.num_args() != 2 or not z3.is_distinct(term.arg(1)):
        return False
    ends = term.arg(1).children()
    are_pointstamps = len(ends) == 2 and ends[0].sort() == z3_sort(Sort.POINTSTAMP)
    return are_pointstamps and bool(term.eq(precedes(*ends)))


def _conjuncts(term: Expression) -> list[Expression]:
    if not z3.is_and(term) or _is_precedence(term):
        return [term]
    return [each for child in term.children() for each in _conjuncts(child)]


def _unlike(notation: str, taken: Sequence[str]) -> str:
    if notation not in taken:
        return notation
    return next(name for n in count(1) if (name := f"{notation}_{{{n}}}") not in taken)


def _declared(variables: Sequence[tuple[str, Z3Sort]]) -> str:
    by_sort: dict[str, list[str]] = {}
    for name, sort in variables:
        by_sort.setdefault(_SORTS.get(str(sort), rf"\mathrm{{{sort}}}"), []).append(name)
    return r",\; ".join(f"{', '.join(names)} : {sort}" for sort, names in by_sort.items())
