"""Why an enabled action may have no step: a broken contract, or a term without a value."""

import traceback

from pointstamp_model.compile import Bindings, CompiledRule, Compiler
from pointstamp_model.state import State
from pointstamp_spec import rules as spec
from pointstamp_spec.errors import PointstampError
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Call, Quantified, Term

_GENERATED = "<rules>"


class ContractError(PointstampError):
    """A callback did what its rule's contract forbids, such as to send into the past."""


class UndefinedError(PointstampError):
    """A rule asks for what does not exist, such as the head of an empty queue.

    The standard rules never do: their guards see to that.
    """


def undefined(when: object, error: Exception) -> UndefinedError:
    """The error for an exception that a rule's terms raised. It names the operator."""
    frames = traceback.extract_tb(error.__traceback__)
    callers = [index for index, frame in enumerate(frames[:-1]) if frame.filename == _GENERATED]
    operator = frames[callers[-1] + 1].name if callers else "a term"
    cause = traceback.format_exception_only(error)[0].strip()
    return UndefinedError(f"when {when}, {operator} has no value ({cause})")


def broken_contract(
    when: object, rule: CompiledRule, compiler: Compiler, state: State, bindings: Bindings
) -> ContractError:
    """The error for the first clause of a contract that is false."""
    index = next(i for i, holds in enumerate(rule.contract) if not holds(state, bindings))
    cause = _cause(rule.rule.contract[index], compiler, state, bindings)
    otherwise = f"contract[{index}] of the rule {rule.rule.name!r} is false"
    return ContractError(f"when {when}, {cause or otherwise}")


def _cause(clause: Term, compiler: Compiler, state: State, bindings: Bindings) -> str | None:
    """In plain words, if the clause is a standard one."""
    if not any(clause in rule.contract for rule in spec.RULES.values()):
        return None
    match clause:
        case Call(operator=op.sent_by):
            senders = {message.channel.sender for message in bindings[spec.sent.name]}
            return f"it sends in the name of worker {min(senders - {bindings[spec.p.name]})}"
        case Call(operator=op.looks_ahead):
            requested = bindings[spec.requested.name]
            claim = min((c for c in requested if not op.looks_ahead.meaning([c])), key=str)
            return (
                f"a notification at {claim.guarantee} cannot hold a capability for "
                f"{claim.capability}, which is not at or after it"
            )
        case Call(operator=op.within):
            return "it gives up a capability that it does not hold"
        case Quantified(bound=bound, domain=domain, body=body):
            has_right = compiler.term(body)
            effects = compiler.term(domain)(state, bindings)
            wrong = [y for y in effects if not has_right(state, {**bindings, bound.name: y})]
            return f"it has no capability for {', '.join(sorted(map(str, wrong)))}"
    return None
