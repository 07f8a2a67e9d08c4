"""Whatever the text, the outcome is rows of the inferred schema, or an error that has a place."""

import os
import random
import re

import pyarrow as pa

from pointstamp.syntax.source import ProgramError
from pointstamp.warp.wfl import library
from pointstamp.warp.wfl.completion import complete
from pointstamp.warp.wfl.library import LIBRARY
from pointstamp.warp.wfl.measures import MEASURES
from pointstamp.warp.wfl.names import function_names

ROUNDS = int(os.environ.get("POINTSTAMP_FUZZ_ROUNDS", "1"))
PROGRAMS = [
    "held.find(speed BETWEEN 5 AND 20 OR NOT stops.id IN [1, 2]).sort_desc(p => p.n).limit(10)",
    "held.aggregate(p => {trip: p.trip}, p => {n: count(), cv: stddev(p.speed) / avg(p.speed)})",
    "def f(a, b) { c = a * b; if (c > 2) c else -1.5 }\nheld.map(p => {x: f(p.n, p.road)})",
    "held.join(held, n, road, (a, b) => {s: a.stops, c: b.car}).flatten(s).distinct(c.make)",
    "d = held.to_dict(n, car); held.sub_flow(p => roads.find(id == p.road)).map(d[left.n].seats)",
]
VALUES = [
    "tags",
    *("n", "speed", "trip", "ok", "at", "car", "stops", "stops.id", "stops.wait"),
    *("0", "-1", "2.5", "9223372036854775807", "1e308", "1e308 * 9", "null", "true"),
    *("''", "'day'", "'UTC'", "'%Y'", "'2024-01-01'", "'99999999999999999999'"),
    *("[]", "[1, 2]", "[null]", "['a']", "[[n], []]", "[at]", "[trip]", "[ok]", "[hll([])]"),
    *("date(at)", "hours(n)", "{a: null}", "hll([n])", "time(1e12)", "days(1e8)"),
]
OPERANDS = [*VALUES, "dict([1], [2])", "bloom([1])", "interval_tree([1], [2])", "(x => x)", "held"]
OWN_MODULES = [
    *(library.arithmetic, library.logic, library.text, library.dates, library.arrays),
    *(library.reductions, library.sets, library.dictionaries, library.sketches, library.intervals),
]
"""The others have functions that read files."""


def outcome(wfl, text):
    try:
        flow = wfl.evaluate(text)
        if flow is not None:
            table = wfl.host.run(flow.plan())
            table.validate(full=True)
            assert table.schema == flow.schema
    except ProgramError as error:
        assert re.match(r"<query>:\d+:\d+: ", str(error)), text
        return False
    except Exception as error:
        error.add_note(text)
        raise
    return True


def test_damaged_programs(wfl, points):
    wfl.define("held", pa.Table.from_pylist(points[:6]))
    chance, ran = random.Random(3), 0
    programs = [re.findall(r"\w+|=>|==|.|\n", each) for each in PROGRAMS]
    spare = [*(token for each in programs for token in each), *OPERANDS, *"\0\"'`\\é\ud800#"]
    for number in range(400 * ROUNDS):
        tokens = list(chance.choice(programs))
        for _ in range(chance.randrange(1, 3)):
            at = chance.randrange(len(tokens))
            alike = [each for each in spare if each.isalnum() == tokens[at].isalnum()]
            tokens[at : at + chance.randrange(2) + 1] = chance.sample(alike, chance.randrange(2))
        text = "".join(tokens)
        ran += outcome(wfl, text)
        if number % 8 == 0:
            cursor = chance.randrange(len(text))
            assert 0 <= complete(wfl, text, cursor).start <= cursor
    assert ran > 10


def test_functions_on_arguments_of_every_kind(wfl, points):
    wfl.define("held", pa.Table.from_pylist(points[:8]))
    chance, ran = random.Random(4), 0
    own = {each.name for module in OWN_MODULES for each in module.FUNCTIONS} | {*MEASURES}
    names = [name for name in function_names() if name in own]
    signs = [name for name in LIBRARY if not name.isidentifier() and name != "[]"]
    forms = [*(f"{{}} {sign} {{}}" for sign in (*signs, "IN", "AND")), "{}[{}]", "-{}", "NOT {}"]
    forms += ["if (ok) {} else {}", "[{}, {}]", "{} BETWEEN {} AND {}"]
    for _ in range(400 * ROUNDS):
        operands = chance.choices(OPERANDS, k=3)
        call = f"{chance.choice(names)}({', '.join(operands[: chance.choice([1, 1, 2, 2, 3])])})"
        expression = call if chance.random() < 0.6 else chance.choice(forms).format(*operands)
        operator = chance.choice(["map"] * 6 + ["filter", "aggregate", "sort_asc", "flatten"])
        ran += outcome(wfl, f"held.{operator}({expression})")
    assert ran > 20


def test_functions_on_awkward_arguments_that_they_take(wfl, points):
    tags = pa.array([{"a": 1}, None] * 4, pa.map_(pa.string(), pa.int64()))
    wfl.define("held", pa.Table.from_pylist(points[:8]).append_column("tags", tags))
    chance, ran = random.Random(5), 0
    types = {each: wfl.evaluate(f"held.map({{v: {each}}})").schema[0].type for each in VALUES}
    types |= {each: wfl.variables[each].type for each in defined_opaques(wfl)}
    for function in [each for module in OWN_MODULES for each in module.FUNCTIONS] * 2 * ROUNDS:
        count = len(function.parameters) - chance.randint(0, function.optional)
        operands = [
            chance.choice([each for each, type_ in types.items() if kind.accepts(type_)])
            for kind in function.parameters[:count]
        ]
        wfl.variables["f"] = function
        ran += outcome(wfl, f"held.map({{v: f({', '.join(operands)})}})")
    assert ran > 150


def defined_opaques(wfl):
    wfl.evaluate("d = dict([1, 2], [[2], []]); b = bloom(['a']); t = interval_tree([1], [2.5])")
    return ["d", "b", "t"]
