"""What `pointstamp prove` prints."""

import textwrap
from collections.abc import Iterator, Sequence

from pointstamp_checker.proving.outcomes import Outcome
from pointstamp_proofs.kernel import Lemma, Status

_MARGIN = 9
_WIDTH = 80
_FAILURES_SHOWN = 3


def as_json(outcome: Outcome) -> dict[str, object]:
    theorem = outcome.result.theorem
    fields: dict[str, object] = {
        "name": theorem.name,
        "status": outcome.status.value,
        "statement": theorem.prose,
        "obligations": len(theorem.obligations),
        "assumes": [_axiom(axiom) for axiom in theorem.axioms],
        "failures": list(outcome.result.failures),
    }
    if outcome.refutation:
        refutation = outcome.refutation
        fields |= {"message": refutation.message, "schedule": refutation.steps}
        fields["file"] = str(outcome.file)
    return fields


def as_text(outcomes: Sequence[Outcome], seconds: float, with_axioms: bool) -> str:
    lines = [line for outcome in outcomes for line in _lines(outcome, with_axioms)]
    theorems = [outcome.result.theorem for outcome in outcomes]
    proved = sum(outcome.status is Status.PROVED for outcome in outcomes)
    obligations = {obligation for theorem in theorems for obligation in theorem.obligations}
    axioms = {axiom for theorem in theorems for axiom in theorem.axioms}
    summary = (
        f"{proved} of {len(outcomes)} theorems proved in {seconds:.1f} s: "
        f"{len(obligations)} obligations, {len(axioms)} axioms."
    )
    return "\n".join([*lines, "", summary + ("" if with_axioms else " --axioms lists them.")])


def _lines(outcome: Outcome, with_axioms: bool) -> Iterator[str]:
    theorem, failures = outcome.result.theorem, outcome.result.failures
    yield f"{outcome.status:<{_MARGIN}}{theorem.name}"
    yield _indented(theorem.prose)
    if outcome.refutation:
        yield _indented(outcome.refutation.message, "! ")
        for number, step in enumerate(outcome.refutation.steps, 1):
            yield _indented(step, f"{number:>4}. ")
        yield f"{'':{_MARGIN}}Replay it: pointstamp replay {outcome.file}"
    elif outcome.status is Status.OPEN:
        yield _indented(theorem.instead, "! ")
    elif failures:
        yield from (_indented(f"Stuck at: {each}", "! ") for each in failures[:_FAILURES_SHOWN])
        yield _indented("A bounded search found no run that refutes it.", "! ")
    if with_axioms:
        yield from (_indented(_axiom(axiom), "- ") for axiom in theorem.axioms)


def _axiom(axiom: Lemma) -> str:
    return f"{axiom.statement.name}: {axiom.statement.prose}"


def _indented(text: str, bullet: str = "") -> str:
    first = " " * _MARGIN + bullet
    return textwrap.fill(text, _WIDTH, initial_indent=first, subsequent_indent=" " * len(first))
