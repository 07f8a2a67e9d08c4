"""What `pointstamp prove` prints."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from pointstamp.support.wording import counted
from pointstamp_checker.alone.claims import HARMS
from pointstamp_checker.proving.outcomes import Harm, Outcome
from pointstamp_proofs.kernel import Lemma, Status
from pointstamp_spec.properties import TERMINATION
from pointstamp_spec.refutation import Refutation

_MARGIN = 9
_WIDTH = 80
_FAILURES_SHOWN = 3
_GUARANTEES = {**HARMS, TERMINATION.name: TERMINATION.meaning}


def as_json(outcomes: Sequence[Outcome], harms: Sequence[Harm]) -> dict[str, object]:
    return {
        "theorems": list(map(_theorem_fields, outcomes)),
        "harms": [
            {"name": run.theorem, "statement": _GUARANTEES[run.theorem], **_run_fields(run, file)}
            for run, file in harms
        ],
    }


def _theorem_fields(outcome: Outcome) -> dict[str, object]:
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
        fields |= _run_fields(outcome.refutation, outcome.file)
    return fields


def _run_fields(run: Refutation, file: Path | None) -> dict[str, object]:
    return {"message": run.message, "schedule": run.steps, "file": str(file)}


def as_text(
    outcomes: Sequence[Outcome], harms: Sequence[Harm], seconds: float, with_axioms: bool
) -> str:
    lines = [line for outcome in outcomes for line in _lines(outcome, with_axioms)]
    for run, file in harms:
        lines += [f"{'violated':<{_MARGIN}}{run.theorem}", _indented(_GUARANTEES[run.theorem])]
        lines += _run_lines(run, file)
    theorems = [outcome.result.theorem for outcome in outcomes]
    proved = sum(outcome.status is Status.PROVED for outcome in outcomes)
    obligations = {obligation for theorem in theorems for obligation in theorem.obligations}
    axioms = {axiom for theorem in theorems for axiom in theorem.axioms}
    summary = (
        f"{proved} of {len(outcomes)} theorems proved in {seconds:.1f} s: "
        f"{len(obligations)} obligations, {len(axioms)} axioms."
    )
    lines += ["", summary + ("" if with_axioms else " --axioms lists them.")]
    if harms:
        names = ", ".join(harm.run.theorem for harm in harms)
        lines.append(f"The model violates {counted(len(harms), 'other guarantee')}: {names}.")
    return "\n".join(lines)


def _lines(outcome: Outcome, with_axioms: bool) -> Iterator[str]:
    theorem, failures = outcome.result.theorem, outcome.result.failures
    yield f"{outcome.status:<{_MARGIN}}{theorem.name}"
    yield _indented(theorem.prose)
    if outcome.refutation:
        yield from _run_lines(outcome.refutation, outcome.file)
    elif outcome.status is Status.OPEN:
        yield _indented(theorem.instead, "! ")
    elif failures:
        yield from (_indented(f"Stuck at: {each}", "! ") for each in failures[:_FAILURES_SHOWN])
        yield _indented("A bounded search found no run that refutes it.", "! ")
    if with_axioms:
        yield from (_indented(_axiom(axiom), "- ") for axiom in theorem.axioms)


def _run_lines(run: Refutation, file: Path | None) -> Iterator[str]:
    yield _indented(run.message, "! ")
    for number, step in enumerate(run.steps, 1):
        yield _indented(step, f"{number:>4}. ")
    yield f"{'':{_MARGIN}}Replay it: pointstamp replay {file}"


def _axiom(axiom: Lemma) -> str:
    return f"{axiom.statement.name}: {axiom.statement.prose}"


def _indented(text: str, bullet: str = "") -> str:
    first = " " * _MARGIN + bullet
    return textwrap.fill(text, _WIDTH, initial_indent=first, subsequent_indent=" " * len(first))
