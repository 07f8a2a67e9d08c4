"""Running a program's text in this process."""

from importlib.resources import files

from pointstamp.river import from_text
from pointstamp.river.program import END
from pointstamp.river.streamit.translation import translate
from pointstamp.syntax.source import Source

FM_RADIO = (files("pointstamp.examples") / "fm_radio.str").read_text()


def program_of(text, **params):
    return translate(Source.of(text, "test.str"), params)


def flow_of(text, **params):
    return from_text(text, "streamit", params=params)


def outputs_of(text, *epochs, **params):
    """The items of all the epochs, in order, by Brooklet's firing rule alone."""
    program = program_of(text, **params)
    variables = dict(program.variables)
    (output,) = program.outputs
    queues = {}
    for epoch in epochs:
        queues["input"] = [[(item,) for item in epoch], END]
        for operator in program.operators:
            for port, queue in enumerate(operator.inputs):
                for item in queues.pop(queue, []):
                    results = operator.function(item, port, *map(variables.get, operator.reads))
                    for name, items in zip(operator.outputs, results, strict=False):
                        queues.setdefault(name, []).extend(items)
                    written = results[len(operator.outputs) :]
                    variables.update(zip(operator.writes, written, strict=True))
    blocks = queues.get(output.queue, [])
    return [item for block in blocks for item in output.unpack(block).column(0).to_pylist()]


def a_filter(body, rates="pop 1 push 1", types="float->float", members=""):
    return f"{types} filter F {{ {members} work {rates} {{ {body} }} }}"
