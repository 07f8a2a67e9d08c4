"""What a check and a replay share: the claims to judge, whole runs, and how a finding reads."""

import textwrap
from collections.abc import Callable, Collection

from pointstamp.support.wording import counted
from pointstamp_checker.alone import claims, searching
from pointstamp_checker.alone.changes import Change
from pointstamp_checker.alone.flows import FlowSubject, Latitude
from pointstamp_checker.alone.outputs import OutputClaims
from pointstamp_checker.alone.searching import Chooser, Run
from pointstamp_checker.alone.stepping import FAILED
from pointstamp_checker.alone.subject import Finding, Subject
from pointstamp_checker.bench import LEAST_STEP_BOUND, STEPS_PER_RECORD
from pointstamp_checker.choosers import UNFAIR_STEPS
from pointstamp_checker.event_time.wording import telling_time
from pointstamp_checker.options import PROPERTY_NAMES
from pointstamp_checker.protocols.instance import Breach
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.snapshots import records_of, show
from pointstamp_spec.properties import INVARIANT, TERMINATION
from pointstamp_spec.rulebook import Rulebook

ENDLESS = "the run had not ended after"

_STEPS_SHOWN = 30
_EPOCHS_SHOWN = 4


def judged(properties: Collection[str]) -> frozenset[str]:
    """The claims behind some properties. Only all of them bring in the remaining theorems."""
    chosen = {claim for claim in claims.ALL if claims.property_of(claim) in properties}
    if set(PROPERTY_NAMES) <= set(properties):
        chosen |= {theorem for theorems in claims.THEOREMS.values() for theorem in theorems}
    return frozenset([*chosen, claims.STEPS_ARE_DEFINED, INVARIANT.name])


def is_fatal(finding: Finding) -> bool:
    """Whether the run failed or never ended. That is reported whichever properties are chosen."""
    return finding.breach.message.startswith((ENDLESS, FAILED)) or not can_shrink(finding)


def can_shrink(finding: Finding) -> bool:
    """Not if each try would take as long as the limit on steps, or on a callback's time."""
    message = finding.breach.message
    return not message.startswith(ENDLESS) and "--callback-seconds" not in message


def run_to_the_end(
    subject: FlowSubject, choose: Chooser, max_steps: int | None, until: Collection[str] = ()
) -> Run:
    """A run that passes its bound breaks termination. Its finding keeps the unfair steps."""
    scenario = subject.scenario
    bound = max_steps or LEAST_STEP_BOUND + STEPS_PER_RECORD * scenario.records * scenario.workers
    run = searching.run(subject, choose, bound, until)
    if run.is_cut:
        advice = "If it does end, give it a smaller input or raise --max-steps"
        breach = Breach(TERMINATION.name, f"{ENDLESS} {bound:,} steps. {advice}")
        finding = Finding(subject, tuple(run.moves[:UNFAIR_STEPS]), breach)
        run.findings.setdefault(TERMINATION.name, finding)
    return run


def judged_outputs(
    scenario: Scenario,
    rulebook: Rulebook,
    max_steps: int | None,
    until: Collection[str],
    timed: Callable[[Chooser], Chooser] = lambda choose: choose,
) -> tuple[OutputClaims, Run]:
    """The claims of a flow's outputs, and the fair run whose outputs all others must have."""
    outputs = OutputClaims(scenario)
    subject = FlowSubject(scenario, rulebook, Latitude(), outputs=outputs)
    run = run_to_the_end(subject, timed(searching.fairly(subject)), max_steps, until)
    outputs.takes_baseline = False
    if run.is_cut and (endless := run.findings[TERMINATION.name]).breach.message.startswith(
        ENDLESS
    ):
        run.findings[TERMINATION.name] = endless._replace(moves=())
    return outputs, run


def explain(finding: Finding, change: Change) -> str:
    subject = finding.subject
    with telling_time(subject.scenario.timeline if isinstance(subject, FlowSubject) else None):
        return _explanation(finding, change)


def _explanation(finding: Finding, change: Change) -> str:
    claim, message = finding.breach
    is_open = not message.endswith(".") and "\n" not in message
    lines = [message[0].upper() + message[1:] + "." * is_open]
    if isinstance(finding.subject, FlowSubject):
        for name, epochs in finding.subject.scenario.inputs.items():
            shown = ", ".join(show(records_of(epoch)) for epoch in epochs[:_EPOCHS_SHOWN])
            lines.append(
                f"Input {name!r}, by epoch: {shown}{', ...' * (len(epochs) > _EPOCHS_SHOWN)}"
            )
    steps = list(enumerate(finding.steps(), 1))
    if len(steps) > _STEPS_SHOWN:
        lines.append(f"The last of its {len(steps):,} steps:")
    lines += [f"{number:>4}. {step}" for number, step in steps[-_STEPS_SHOWN:]]
    heading = (
        f"{claims.property_of(claim)} is violated in {_title(finding.subject)}, under {change}."
    )
    return heading + "\n" + textwrap.indent("\n".join(lines), "  ")


def _title(subject: Subject) -> str:
    if isinstance(subject, FlowSubject):
        return f"{subject.name} ({counted(subject.scenario.workers, 'worker')})"
    return subject.name
