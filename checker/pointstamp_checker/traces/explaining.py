"""Says in plain text which guard failed, and on what."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from pointstamp.support.wording import counted
from pointstamp_model.compile import Bindings, Compiler
from pointstamp_model.state import State
from pointstamp_spec.bag import Bag
from pointstamp_spec.language.terms import Abbreviation, Call, Name, Quantified, Read, Sort, Term
from pointstamp_spec.pointstamps import Channel, Claim, Message, Pointstamp

_MOST_SHOWN = 8


def written(term: Term) -> str:
    """A term as the rules write it.

    >>> from pointstamp_spec.rules import LEARN
    >>> written(LEARN.guards[0])
    'nonempty(announced[sender, worker])'
    """
    match term:
        case Name(name=name):
            return name
        case Abbreviation(definition=definition):
            return written(definition)
        case Read(variable=variable, indices=indices):
            return variable.name + (f"[{', '.join(map(written, indices))}]" if indices else "")
        case Call(operator=operator, arguments=arguments):
            return f"{operator.name}({', '.join(map(written, arguments))})"
        case Quantified(universal=universal, bound=bound, domain=domain, body=body):
            quantifier = "every" if universal else "some"
            return f"for {quantifier} {bound.name} in {written(domain)}: {written(body)}"
    raise TypeError(f"not a term: {term!r}")


def evidence(guard: Term, compiler: Compiler, state: State, bindings: Bindings) -> Iterator[str]:
    """The values that make a guard false: a counterexample to it, or else its operands."""
    if isinstance(guard, Quantified):
        domain = compiler.term(guard.domain)(state, dict(bindings))
        if not guard.universal:
            yield f"{guard.bound.name} can only be {some_of(map(str, domain))}"
            return
        body = compiler.term(guard.body)
        for point in domain:
            if not body(state, {**bindings, guard.bound.name: point}):
                yield f"{guard.bound.name} is {point}"
                yield from evidence(
                    guard.body, compiler, state, {**bindings, guard.bound.name: point}
                )
                return
    elif isinstance(guard, Call):
        for argument in guard.arguments:
            if isinstance(argument, Call) and argument.sort is Sort.TRUTH:
                yield from evidence(argument, compiler, state, bindings)
            elif _is_telling(argument):
                value = compiler.term(argument)(state, dict(bindings))
                yield f"{written(argument)} is {described(value)}"


# A window has only a part of these, which would be mistaken for the whole.
_SAY_NOTHING = Sort.MESSAGES, Sort.CHANNEL, Sort.SCRIPT


def _is_telling(operand: Term) -> bool:
    """Parameters and bound names have been shown already, but what was requested has not."""
    if isinstance(operand, Name):
        return operand.sort is Sort.CLAIMS
    return operand.sort not in _SAY_NOTHING


def described(value: Any) -> str:
    match value:
        case Message(channel, pointstamp, int(records)):
            return f"{counted(records, 'record')} at {pointstamp.time} {described(channel)}"
        case Channel(edge, sender, receiver):
            return f"from worker {sender} to worker {receiver} on {edge}"
        case Claim(stage, None, capability):
            return f"the capability of {stage} for {capability}"
        case Claim(stage, guarantee, capability):
            holding = f" with a capability for {capability}" if capability else ""
            return f"the request of {stage} at {guarantee}{holding}"
        case Bag():
            return some_of(f"{count:+} for {point}" for point, count in value.items())
        case Pointstamp():
            return str(value)
        case frozenset() | set():
            return some_of(sorted(map(described, value)))
        case tuple() | list():
            return some_of(map(described, value))
    return str(value)


def some_of(items: Iterable[str]) -> str:
    first = list(islice(items, _MOST_SHOWN + 1))
    return "; ".join([*first[:_MOST_SHOWN], *["..."] * (len(first) > _MOST_SHOWN)]) or "none"


def variables_in(term: Term) -> Iterator[Read]:
    match term:
        case Read():
            yield term
        case Abbreviation(definition=definition):
            yield from variables_in(definition)
        case Call(arguments=arguments):
            for argument in arguments:
                yield from variables_in(argument)
        case Quantified(domain=domain, body=body):
            yield from variables_in(domain)
            yield from variables_in(body)
