"""A lemma or an axiom on a page: its name, its English, its formula and its symbols."""

from collections.abc import Iterable, Sequence
from functools import cache

from docutils import nodes
from generated import Inline, box, formula, line, link, listed, span, table
from runs import Run, Text
from statements import Typesetter

from pointstamp_checker.typesetting.latex import letters_for
from pointstamp_checker.typesetting.notation import Shown, fill
from pointstamp_proofs.kernel import Lemma, Theorem
from pointstamp_proofs.logic import SYMBOLS, Kind, Symbol, symbols_in, z3_sort
from pointstamp_spec.language.terms import Sort

_SORTS = {z3_sort(sort).sexpr(): sort for sort in Sort} | {"Int": Sort.NUMBER}
"""An integer may be a worker, a run or a number."""


def label_of(lemma: Lemma) -> str:
    return f"{'axiom' if lemma.method == 'axiom' else 'lemma'}-{lemma.statement.name}"


def links_to(lemmas: Iterable[Lemma]) -> list[Inline]:
    return listed(link(label_of(lemma), lemma.statement.name) for lemma in lemmas)


def theorem_links(theorems: Iterable[Theorem]) -> list[Inline]:
    return listed(link(f"theorem-{each.name}", each.name) for each in theorems)


def rule_links(rules: Iterable[str]) -> list[Inline]:
    return listed(link(f"rule-{rule}", rule) for rule in rules)


def sentences(endings: Iterable[tuple[str, Sequence[Inline]]]) -> list[Inline]:
    """Each has its opening words, and then a list. One with an empty list is left out."""
    return [part for opening, rest in endings if rest for part in (opening, *rest, ". ")]


def statement(lemma: Lemma, *more: nodes.Node) -> nodes.container:
    typesetter = Typesetter(lemma.statement.formula)
    heading = line(span("name", lemma.statement.name), " ", lemma.statement.prose)
    scope = _scope(lemma, typesetter)
    return box(
        f"statement by-{lemma.method}",
        heading,
        *([box("scope", line(*scope))] if scope else []),
        box("symbols", line(_pieces(typesetter.text)), *_where(typesetter.definitions)),
        *more,
    )


def symbol_table(lemmas: Iterable[Lemma], known: Iterable[Lemma] = ()) -> list[nodes.Node]:
    """The symbols of some lemmas, but for those that the `known` ones have."""
    symbols = _symbols(lemmas) - _symbols(known)
    rows = {
        (_applied(symbol), symbol.prose): None
        for symbol in sorted(symbols, key=lambda symbol: (symbol.kind is Kind.FIXED, symbol.name))
    }
    shown = [(formula(latex), prose) for latex, prose in rows]
    return [table(["Symbol", "Meaning"], shown)] if shown else []


def _symbols(lemmas: Iterable[Lemma]) -> set[Symbol]:
    found = {symbol for lemma in lemmas for symbol in symbols_in(lemma.statement.formula)}
    now = {SYMBOLS[s.name.replace(Kind.NEXT, Kind.STATE, 1)] for s in found if s.kind is Kind.NEXT}
    return now | {symbol for symbol in found if symbol.kind in (Kind.FIXED, Kind.STATE)}


@cache
def _applied(symbol: Symbol) -> str:
    letters = letters_for(_SORTS.get(sort.sexpr()) for sort in symbol.domain)
    return fill(symbol.notation, [*map(Shown, letters)], is_claim=False).latex


def _scope(lemma: Lemma, typesetter: Typesetter) -> Sequence[Inline]:
    """When, and of what, the formula holds."""
    clauses: list[list[Inline]] = []
    if lemma.system and lemma.method == "step":
        others = [rule for rule in lemma.system.steps if rule not in lemma.steps]
        which = [" of ", *rule_links(lemma.steps)]
        if len(others) < len(lemma.steps) / 2:
            which = [" but ", *rule_links(others)] if others else []
        clauses.append(["in each step", *which, " from a reachable state"])
    elif lemma.system:
        clauses.append(["in every reachable state"])
    if parameters := typesetter.variables(Kind.STEP):
        whose = "with the step's " if lemma.method == "step" else "for any step's "
        clauses.append([whose, formula(parameters)])
    if variables := typesetter.variables(Kind.ANY):
        clauses.append(["for all ", formula(variables)])
    return [part for clause in clauses for part in (", ", *clause)][1:]


def _where(definitions: Sequence[str]) -> list[nodes.Node]:
    shown = box("formulas", *(line(formula(each)) for each in definitions))
    return [box("rule-part rule-where", box("margin", line("where")), shown)] if definitions else []


def _pieces(text: Text) -> nodes.Node:
    if not isinstance(text, Run):
        return formula(text.latex)
    pieces = []
    for sign, piece in text.pieces:
        is_bracket = sign in ("(", r"\llbracket", r"\neg")
        before = (
            [span("bracket" if is_bracket else "sign", formula(sign.replace(r"\;", "")))]
            if sign
            else []
        )
        pieces.append(span("piece", *before, _pieces(piece)))
    return span(f"run {text.level.name.lower()}", *pieces)
