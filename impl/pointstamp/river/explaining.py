"""A program's plan in words, before and after the optimiser."""

from collections.abc import Iterator
from dataclasses import replace

from pointstamp import key_group
from pointstamp.river.layout import Mode, Site, lay_out
from pointstamp.river.lowering import RiverFlow
from pointstamp.river.program import Arrangement, Operator, Program
from pointstamp.river.queues import KEY_GROUPS
from pointstamp.river.topology import input_queues
from pointstamp.support.wording import counted


def explain_program(flow: RiverFlow, workers: int) -> list[str]:
    program = flow.program
    outputs = [o.name if o.name == o.queue else f"{o.name} ({o.queue})" for o in program.outputs]
    decisions = [f"  {each}" for each in flow.decisions] or ["  none was asked for"]
    return [
        f"Inputs: {', '.join(input_queues(program))}",
        f"Outputs: {', '.join(outputs) or 'none'}",
        *program.notes,
        *_plan("Before", replace(program, arrangement=Arrangement()), workers),
        *["", "Optimisations:", *decisions],
        *_plan("After", program, workers),
    ]


def _plan(title: str, program: Program, workers: int) -> Iterator[str]:
    sites = lay_out(program)
    vertices = "1 vertex" if len(sites) == 1 else f"{len(sites)} vertices"
    yield ""
    yield f"{title}: {vertices} on {counted(workers, 'worker')}"
    for site in sites:
        yield f"  {_place(site, workers)}:"
        yield from (f"    {_in_brooklet(operator)}" for operator in site.unit.operators)


def _place(site: Site, workers: int) -> str:
    if site.mode is Mode.SINGLE:
        return f"on worker {key_group(site.key) * workers // KEY_GROUPS}"
    return str(site.mode.value)


def _in_brooklet(operator: Operator) -> str:
    results = [*operator.outputs, *(f"${name}" for name in operator.writes)]
    ports = [*operator.inputs, *["end"] * operator.hears_ends]
    arguments = [*ports, *(f"${name}" for name in operator.reads)]
    call = f"({', '.join(results)}) <- {operator.name}({', '.join(arguments)})"
    return " ".join([*_annotations(operator), call])


def _annotations(operator: Operator) -> Iterator[str]:
    notes = operator.annotations
    if notes.fuse is not None:
        yield f"@Fuse({notes.fuse})"
    if notes.parallel:
        yield "@Parallel()"
    if notes.commutative:
        yield "@Commutative()"
    if notes.keys:
        yield f"@Keys({', '.join(notes.keys.fields)})"
    if notes.group is not None:
        yield f"@Group({notes.group})"
