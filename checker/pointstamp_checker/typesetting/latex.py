"""The LaTeX reading of the rules: each term becomes a formula."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pointstamp_checker.typesetting.notation import Level, Shown, fill, negated
from pointstamp_spec.language import operators as op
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

_LETTERS: dict[Sort | None, str] = {
    Sort.TRUTH: "PQ",
    Sort.WORKER: "pq",
    Sort.STAGE: "vw",
    Sort.EDGE: "ef",
    Sort.TIME: "tu",
    Sort.POINTSTAMP: "xy",
    Sort.COUNTS: "AB",
    Sort.ANNOUNCEMENTS: "QR",
    Sort.CHANNEL: "cd",
    Sort.MESSAGES: "MN",
    Sort.CLAIMS: "KL",
    Sort.SCRIPT: "ST",
    Sort.MEMORY: "HG",
    Sort.WORKERS: "UV",
    Sort.IMAGE: "IJ",
    Sort.NUMBER: "nm",
    Sort.RUN: "rq",
    Sort.OBJECT: "o",
    Sort.OBJECTS: "OPR",
    Sort.EXTENT: "e",
    Sort.RECORD: "u",
    Sort.NODE: "va",
    Sort.PARTITION: "p",
    Sort.NODES: "UV",
    Sort.MARKS: "W",
    Sort.INSTANTS: "ST",
    Sort.QUEUE: "qp",
    Sort.QUEUES: "RS",
    Sort.OPERATOR: "o",
    Sort.ITEM: "d",
    Sort.ITEMS: "AB",
    Sort.STORE: "V",
    Sort.RESULT: "r",
    Sort.LOCKS: "L",
}


@dataclass(frozen=True)
class TypesetRule:
    step: str
    guards: list[str]
    contract: list[str]
    updates: list[str]
    definitions: list[str]


def typeset_rule(rule: Rule) -> TypesetRule:
    step = rf"\mathbf{{{rule.name}}}({_listed(rule.parameters)})"
    if rule.outcome:
        step += rf" \Rightarrow ({_listed(rule.outcome)})"
    return TypesetRule(
        step,
        guards=[typeset(guard) for guard in rule.guards],
        contract=[typeset(guard) for guard in rule.contract],
        updates=[typeset_update(update) for update in rule.updates],
        definitions=[f"{a.symbol} = {typeset(a.definition)}" for a in abbreviations(rule)],
    )


def typeset_update(update: Update) -> str:
    text = rf"{typeset(update.target)} \gets {typeset(update.value)}"
    if update.for_each:
        text += rf"\quad \text{{for each}}\ {_listed(update.for_each)}"
    if update.where is not None:
        word = "with" if update.for_each else "if"
        text += rf"\ \text{{{word}}}\ {typeset(update.where)}"
    return text


def typeset(term: Term) -> str:
    return _shown(term).latex


def typeset_variable(variable: Variable) -> str:
    return r"\mathsf{" + variable.name.replace("_", r"\_") + "}"


def placeholders(sorts: Sequence[Sort]) -> tuple[Name, ...]:
    """A different letter for each argument of an operator, or each index of a variable."""
    pairs = zip(sorts, letters_for(sorts), strict=True)
    return tuple(Name(sort, "placeholder", letter) for sort, letter in pairs)


def letters_for(sorts: Iterable[Sort | None]) -> list[str]:
    letters: list[str] = []
    for sort in sorts:
        choices = _LETTERS.get(sort, "") + "abcdefgh"
        letters.append(next(letter for letter in choices if letter not in letters))
    return letters


def operators(rule_set: RuleSet) -> list[Operator]:
    """Those that its rules call, in the order of their definitions."""
    updates = [term for update in rule_set.initially for term in _terms_of_update(update)]
    terms = [*parts_of(updates), *(t for rule in rule_set.rules for t in parts_of(_terms(rule)))]
    found = {term.operator for term in terms if isinstance(term, Call)}
    places = {each: each.meaning.__code__ for each in found}
    return sorted(found, key=lambda each: (places[each].co_filename, places[each].co_firstlineno))


def abbreviations(rule: Rule) -> list[Abbreviation]:
    """Each abbreviation in a rule once, after those that its definition uses."""
    return list(dict.fromkeys(t for t in parts_of(_terms(rule)) if isinstance(t, Abbreviation)))


def parts_of(terms: Iterable[Term]) -> Iterator[Term]:
    """The terms and all within them, each after its own parts."""
    for term in terms:
        match term:
            case Abbreviation(definition=definition):
                yield from parts_of([definition])
            case Read(indices=parts) | Call(arguments=parts):
                yield from parts_of(parts)
            case Quantified(domain=domain, body=body):
                yield from parts_of([domain, body])
        yield term


def _shown(term: Term) -> Shown:
    match term:
        case Name(symbol=symbol) | Abbreviation(symbol=symbol):
            return Shown(symbol)
        case Read(variable=variable, indices=indices):
            return Shown(typeset_variable(variable) + (f"[{_listed(indices)}]" if indices else ""))
        case Call(operator=op.negation, arguments=(claim,)):
            return negated(_shown(claim))
        case Call(operator=operator, arguments=arguments):
            return fill(operator.notation, [*map(_shown, arguments)], term.sort is Sort.TRUTH)
        case Quantified(universal=universal, bound=bound, domain=domain, body=body):
            quantifier = r"\forall" if universal else r"\exists"
            among = (
                typeset(domain) if _shown(domain).level is Level.ATOM else f"({typeset(domain)})"
            )
            latex = rf"{quantifier} {typeset(bound)} \in {among}.\; {typeset(body)}"
            return Shown(latex, Level.BINDER)
    raise TypeError(f"not a term: {term!r}")


def _listed(terms: Iterable[Term]) -> str:
    return ", ".join(map(typeset, terms))


def _terms(rule: Rule) -> list[Term]:
    updates = [term for update in rule.updates for term in _terms_of_update(update)]
    return [*rule.guards, *rule.contract, *updates]


def _terms_of_update(update: Update) -> list[Term]:
    return [update.target, update.value, *([] if update.where is None else [update.where])]
