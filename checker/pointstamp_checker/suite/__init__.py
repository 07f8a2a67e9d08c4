"""The bundled suite: the examples, and flows that each corner one part of progress tracking."""

from functools import partial

from pointstamp.examples import EXAMPLES
from pointstamp.loading import is_program, load_flow
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.suite import corners, timed


def bundled(workers: int) -> list[Scenario]:
    """The smallest come first, since they give the shortest counterexamples."""
    # These bring in NetworkX and the languages, which a check of one flow has no use for.
    from pointstamp_checker.suite import languages, oracles

    names = [build.__name__ for build in corners.CORNERS]
    references = {name.replace("_", "-"): f"{corners.__name__}:{name}" for name in names}
    # The languages' own examples are large, so small programs stand in for them.
    references |= {name: name for name, target in EXAMPLES.items() if not is_program(target)}
    scenarios = []
    for name, reference in references.items():
        flow = load_flow(reference)
        scenario = Scenario(name, flow, {}, workers, reference, oracle=oracles.ORACLES.get(name))
        scenarios.append(scenario.with_inputs(flow.samples))
    for name, (reference, outputs_of) in languages.PROGRAMS.items():
        flow = load_flow(reference)
        scenario = Scenario(name, flow, {}, workers, reference, oracle=outputs_of)
        scenarios.append(scenario.with_inputs(flow.samples))
    for build in timed.TIMED:
        flow, reference = build(), f"{build.__module__}:{build.__name__}"
        oracle = partial(timed.expected, build)
        name = build.__name__.replace("_", "-")
        scenario = Scenario(name, flow, {}, workers, reference, oracle=oracle)
        scenarios.append(scenario.with_inputs(flow.samples))
    return sorted(scenarios, key=lambda each: (each.has_event_time, each.name in EXAMPLES))
