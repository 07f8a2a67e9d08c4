"""The LaTeX reading of the rules: each term becomes a formula."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from pointstamp_spec.language import images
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
)

_SLOT = re.compile(r"#(\d)")
_ADDITIVE = (op.plus, op.minus)
_LETTERS = {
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
    terms = [*rule.guards, *rule.contract]
    for update in rule.updates:
        terms += [update.target, update.value, *([update.where] if update.where else [])]
    return TypesetRule(
        step,
        guards=[typeset(guard) for guard in rule.guards],
        contract=[typeset(guard) for guard in rule.contract],
        updates=[typeset_update(update) for update in rule.updates],
        definitions=[f"{a.symbol} = {typeset(a.definition)}" for a in _abbreviations(terms)],
    )


def typeset_update(update: Update) -> str:
    text = rf"{typeset(update.target)} \gets {typeset(update.value)}"
    if update.for_each:
        text += rf"\quad \text{{for each}}\ {_listed(update.for_each)}"
    if update.where:
        word = "with" if update.for_each else "if"
        text += rf"\ \text{{{word}}}\ {typeset(update.where)}"
    return text


def typeset(term: Term) -> str:
    match term:
        case Name(symbol=symbol) | Abbreviation(symbol=symbol):
            return symbol
        case Read(variable=variable, indices=indices):
            return rf"\mathsf{{{variable.name}}}" + (f"[{_listed(indices)}]" if indices else "")
        case Call(operator=op.negation, arguments=(Call() as claim,)) if _is_inequation(claim):
            return _fill(claim, claim.operator.notation.replace(r"\neq", "="))
        case Call():
            return _fill(term, term.operator.notation)
        case Quantified(universal=universal, bound=bound, domain=domain, body=body):
            quantifier = r"\forall" if universal else r"\exists"
            among = f"({typeset(domain)})" if _is_infix(domain) else typeset(domain)
            return rf"{quantifier} {typeset(bound)} \in {among}.\; {typeset(body)}"
    raise TypeError(f"not a term: {term!r}")


def placeholders(sorts: Iterable[Sort]) -> tuple[Name, ...]:
    """A different letter for each argument of an operator, or each index of a variable."""
    unused = {sort: iter(letters) for sort, letters in _LETTERS.items()}
    return tuple(Name(sort, "placeholder", next(unused[sort])) for sort in sorts)


def operators() -> list[Operator]:
    return [value for value in (vars(op) | vars(images)).values() if isinstance(value, Operator)]


def _listed(terms: Iterable[Term]) -> str:
    return ", ".join(map(typeset, terms))


def _fill(call: Call, notation: str) -> str:
    def argument(slot: re.Match[str]) -> str:
        term = call.arguments[int(slot[1]) - 1]
        before, after = notation[: slot.start()].rstrip(), notation[slot.end() :].lstrip()
        enclosed = before.endswith(("(", ",")) and after.startswith((")", ","))
        if enclosed or not _needs_parentheses(term, call, leftmost=not before):
            return typeset(term)
        return f"({typeset(term)})"

    return _SLOT.sub(argument, notation)


def _needs_parentheses(operand: Term, call: Call, leftmost: bool) -> bool:
    """Only two conventions are relied on: relations bind loosest, and sums read from the left."""
    if isinstance(operand, Quantified):
        return True
    if not isinstance(operand, Call) or not _is_infix(operand):
        return False
    if call.sort is Sort.TRUTH and operand.sort is not Sort.TRUTH:
        return False
    return not (leftmost and call.operator in _ADDITIVE and operand.operator in _ADDITIVE)


def _is_infix(term: Term) -> bool:
    """Whether its notation begins or ends with an argument, which a neighbour could capture."""
    return isinstance(term, Call) and bool(re.search(r"^#\d|#\d$", term.operator.notation))


def _is_inequation(call: Call) -> bool:
    return call.operator.notation.startswith(r"#1 \neq ")


def _abbreviations(terms: Iterable[Term]) -> list[Abbreviation]:
    """Each abbreviation in the terms once, after those that its definition uses."""
    found: list[Abbreviation] = []
    for term in terms:
        match term:
            case Abbreviation(definition=definition):
                found += [*_abbreviations([definition]), term]
            case Read(indices=parts) | Call(arguments=parts):
                found += _abbreviations(parts)
            case Quantified(domain=domain, body=body):
                found += _abbreviations([domain, body])
    return list(dict.fromkeys(found))
