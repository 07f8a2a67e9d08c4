"""The LaTeX reading of the proofs: each Z3 formula becomes runs of pieces."""

from collections import Counter
from collections.abc import Sequence
from itertools import count, pairwise

import z3
from runs import Run, Text, above, bracketed, chain, flat, joined, length, with_denial

from pointstamp_checker.typesetting.notation import Level, Shown, fill, negated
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
_GREEK = "alpha beta gamma delta zeta eta theta kappa lambda mu xi rho sigma tau phi psi omega"
_LONGEST_REPEATED = 26
"""A longer term gets a name if it occurs twice."""


class Typesetter:
    """Typesets one formula. Variables that would look alike get subscripts."""

    def __init__(self, formula: Expression) -> None:
        self._formula = formula
        self._names: dict[str, str] = {}
        for symbol in of_kind(Kind.STEP, formula) + of_kind(Kind.ANY, formula):
            self._names[symbol.name] = _unlike(symbol.notation, [*self._names.values()])
        self._uses = _count_uses(formula)
        self._abbreviated: dict[int, Shown] = {}
        self.definitions: list[str] = []
        """What the Greek letters in the text stand for, each after those that it uses."""
        self.text = self._text(formula, ())

    def variables(self, kind: Kind) -> str:
        """Its variables of one kind, with their sorts."""
        symbols = of_kind(kind, self._formula)
        return _declared([(self._names[each.name], each.declaration.range()) for each in symbols])

    def _text(self, term: Expression, bound: tuple[str, ...]) -> Text:
        if term.get_id() in self._abbreviated:
            return self._abbreviated[term.get_id()]
        text = self._spelled_out(term, bound)
        letters = _GREEK.split()[len(self.definitions) :]
        is_tiresome = self._uses[term.get_id()] > 1 and length(text) > _LONGEST_REPEATED
        # A term that mentions a bound variable means nothing outside its quantifier.
        if not (is_tiresome and letters) or z3.is_bool(term) or _has_bound_variable(term):
            return text
        self._abbreviated[term.get_id()] = name = Shown(f"\\{letters[0]}")
        self.definitions.append(f"{name.latex} = {above(Level.RELATION, text).latex}")
        return name

    def _spelled_out(self, term: Expression, bound: tuple[str, ...]) -> Text:
        if z3.is_var(term):
            return Shown(bound[-1 - z3.get_var_index(term)])
        if z3.is_quantifier(term):
            return self._quantified(term, bound)
        if z3.is_int_value(term):
            return Shown(term.as_string(), Level.ATOM if term.as_long() >= 0 else Level.SUM)
        if _is_precedence(term):
            ends = [flat(self._text(end, bound)) for end in term.arg(0).children()]
            return fill(r"#1 \prec #2", ends, is_claim=True)
        children = _conjuncts(term) if z3.is_and(term) else term.children()
        parts = [self._text(child, bound) for child in children]
        if z3.is_and(term):
            parts = self._with_ranges(children, parts, bound)
        if term.decl().kind() != z3.Z3_OP_UNINTERPRETED:
            return _built_in(term, parts)
        symbol = SYMBOLS[term.decl().name()]
        notation = self._names.get(symbol.name, symbol.notation)
        return fill(notation, [*map(flat, parts)], z3.is_bool(term))

    def _with_ranges(
        self, conjuncts: Sequence[Expression], parts: list[Text], bound: tuple[str, ...]
    ) -> list[Text]:
        """A lower bound and the upper bound that follows it are written as one."""
        merged = parts[:1]
        for (lower, upper), part in zip(pairwise(conjuncts), parts[1:], strict=True):
            is_upper = z3.is_lt(upper) or z3.is_le(upper)
            if z3.is_ge(lower) and is_upper and lower.arg(0).eq(upper.arg(0)):
                least = above(Level.RELATION, self._text(lower.arg(1), bound))
                merged[-1] = Shown(rf"{least.latex} \leq {part.latex}", Level.RELATION)
            else:
                merged.append(part)
        return merged

    def _quantified(self, term: Expression, bound: tuple[str, ...]) -> Text:
        declared = []
        for index in range(term.num_vars()):
            name = term.var_name(index).partition("!")[0].rpartition(".")[2].strip("_")
            letter = name if len(name) == 1 else rf"\mathit{{{name}}}"
            bound += (_unlike(letter, [*bound, *self._names.values()]),)
            declared.append((bound[-1], term.var_sort(index)))
        quantifier = r"\forall" if term.is_forall() else r"\exists"
        binder = Shown(rf"{quantifier} {_declared(declared)}.\;")
        return joined([("", binder), ("", self._text(term.body(), bound))], Level.BINDER)


def _built_in(term: Expression, parts: list[Text]) -> Text:
    kind = term.decl().kind()
    if kind in _CONSTANTS:
        return Shown(_CONSTANTS[kind])
    if kind in (z3.Z3_OP_AND, z3.Z3_OP_OR):
        if len(parts) < 2:
            return parts[0] if parts else _built_in(z3.simplify(term), [])
        return chain(r"\land" if kind == z3.Z3_OP_AND else r"\lor", parts, Level.CONNECTIVE)
    if kind == z3.Z3_OP_IMPLIES:
        return _implication(*parts)
    if kind == z3.Z3_OP_NOT:
        return _negation(parts[0])
    if kind == z3.Z3_OP_EQ and z3.is_bool(term.arg(0)):
        return chain(r"\;\Longleftrightarrow\;", parts, Level.IMPLICATION)
    if kind in _COMPARISONS and len(parts) == 2:
        whole = fill(f"#1 {_COMPARISONS[kind]} #2", [*map(flat, parts)], is_claim=True)
        return with_denial(chain(_COMPARISONS[kind], parts, Level.RELATION), whole.denial)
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
        start: Sequence[tuple[str, Text]] = [("", above(Level.OPERATION, first))]
        if isinstance(first, Run) and first.level is Level.SUM:
            start = first.pieces
        return joined([*start, *((sign, above(Level.SUM, part)) for part in rest)], Level.SUM)
    if kind == z3.Z3_OP_UMINUS:
        return Shown(f"-{above(Level.SUM, parts[0]).latex}", Level.SUM)
    if kind in _OPERATIONS:
        factors = [above(Level.SUM, part).latex for part in parts]
        return Shown(f" {_OPERATIONS[kind]} ".join(factors), Level.OPERATION)
    raise ValueError(f"there is no notation for Z3's {term.decl().name()}")


def _implication(premise: Text, conclusion: Text) -> Text:
    """A quantifier may end it bare, since an implication within anything else is in parentheses."""
    if conclusion.level is not Level.BINDER:
        conclusion = above(Level.IMPLICATION, conclusion)
    pieces = [("", above(Level.IMPLICATION, premise)), (r"\;\Longrightarrow\;", conclusion)]
    return joined(pieces, Level.IMPLICATION)


def _negation(claim: Text) -> Text:
    if isinstance(claim, Shown) or claim.denial:
        return negated(flat(claim))
    return joined([(r"\neg", above(Level.SUM, claim))], Level.NEGATION)


def _conditional(condition: Text, then: Text, otherwise: Text) -> Text:
    if (then.latex, otherwise.latex) == ("1", "0"):
        return bracketed(condition, r"\llbracket", r"\rrbracket")
    words = [r"\mathbf{if}\;", r"\;\mathbf{then}\;", r"\;\mathbf{else}\;"]
    parts = [above(Level.BINDER, part) for part in (condition, then, otherwise)]
    return joined(list(zip(words, parts, strict=True)), Level.BINDER)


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


def _count_uses(formula: Expression) -> Counter[int]:
    """For each term, by its id, how often it is an argument of a different one."""
    uses: Counter[int] = Counter()
    waiting = [formula]
    while waiting:
        term = waiting.pop()
        uses[term.get_id()] += 1
        if uses[term.get_id()] == 1:
            waiting += term.children()
    return uses


def _has_bound_variable(term: Expression) -> bool:
    return z3.is_var(term) or any(map(_has_bound_variable, term.children()))


def _unlike(notation: str, taken: Sequence[str]) -> str:
    if notation not in taken:
        return notation
    return next(name for n in count(1) if (name := f"{notation}_{{{n}}}") not in taken)


def _declared(variables: Sequence[tuple[str, Z3Sort]]) -> str:
    by_sort: dict[str, list[str]] = {}
    for name, sort in variables:
        by_sort.setdefault(_SORTS.get(str(sort), rf"\mathrm{{{sort}}}"), []).append(name)
    return r",\; ".join(f"{', '.join(names)} : {sort}" for sort, names in by_sort.items())
