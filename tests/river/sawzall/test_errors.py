import os
import random
import re
from pathlib import Path

import pytest

from pointstamp import examples
from pointstamp.river.sawzall.translation import translate
from pointstamp.syntax.source import ProgramError, Source

MUTATIONS = int(os.environ.get("POINTSTAMP_EXAMPLES", 60))
TABLE = "t: table sum[k: string] of int;\n"


def translated(text, **params):
    return translate(Source.of(text, "a.szl"), params)


def test_an_error_has_its_file_line_column_and_caret():
    with pytest.raises(ProgramError) as caught:
        translated(TABLE + 'emit t["a"] <- "one";')
    assert str(caught.value) == (
        "a.szl:2:16: this is of type string, where int is needed\n"
        '  emit t["a"] <- "one";\n'
        "                 ^^^^^"
    )


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("emit t <- 1;", 6, "t takes [k: string]"),
        ('emit t["a"] <- 1 weight 2;', 1, "takes no weight"),
        ("emit tt <- 1;", 6, "did you mean 't'?"),
        ("x := 1", 7, "ends too soon"),
        ("u: table summ of int;", 10, "did you mean 'sum'?"),
        ("u: table top of int weight int;", 10, "needs a size from 1 to 10,000"),
        ("u: table sum of string;", 10, "holds numbers"),
        ("u: table sum[a: int] of a: int;", 10, "two columns named 'a'"),
        ("undefined: table sum of int;", 1, "reserved"),
        ("{ u: table sum of int; }", 3, "top level"),
        ("static s := 1; s++;", 16, "cannot be assigned"),
        ("static s := {1}; s[0] = 2;", 18, "cannot be assigned"),
        ("x := 1; static s := x;", 21, "is not static"),
        ("static s := 2 + 1 / 0;", 17, "division by zero"),
        ("f: function(): int { return len(input); }", 33, "cannot use the input"),
        ('f: function(): int { emit t["a"] <- 1; }', 22, "cannot emit"),
        ("f: function(): int { return f(); } static s := f();", 43, "recurses too deeply"),
        ('x := match("(", input);', 12, "not a regular expression"),
        ('x := match("[[:alpha:]]", input);', 12, "not a regular expression"),
        ('x := format("%d", "a");', 19, "where int is needed"),
        ('x := format("%(a)s");', 13, "must be followed"),
        ("x := input; y: {a: int} = input;", 27, "already been used as string"),
        ("x := $;", 6, "belongs between the brackets"),
        ("x := 1 + input;", 8, "does not apply to int and string"),
        ("switch (1) { case 1: if (true) break; x := 1; }", 32, "only be the last of a case"),
        ('switch (1) { case "a": ; }', 19, "where int is needed"),
        ("when (i: all int; j: each int; input[i] < input[j]);", 22, "each must come before"),
        ("when (i: all int; input[i] > 0) x := i;", 38, "'i' is not declared"),
        ("x := 0x10000000000000000;", 6, "does not fit in 64 bits"),
        ("x := {};", 6, "is not known"),
        ("static sample_input := {1};", 8, "array of string"),
    ],
)
def test_a_mistake_is_named_where_it_is(text, column, message):
    with pytest.raises(ProgramError, match=rf"^a.szl:2:{column}: .*{re.escape(message)}"):
        translated(TABLE + text)


def test_a_parameter_must_be_a_static_variable_and_of_its_type():
    with pytest.raises(ProgramError, match="no static variable 'limt'; did you mean 'limit'"):
        translated(TABLE + "static limit := 1;", limt="2")
    with pytest.raises(ProgramError, match="of type int, so it cannot be 'many'"):
        translated(TABLE + "static limit := 1;", limit="many")


@pytest.mark.parametrize(
    "text",
    [
        "x := " + "-(" * 200 + "1" + ")" * 200 + ";",
        "{" * 200 + "}" * 200,
        "while (false) " * 13 + ";",
        "a := {1};" + "when (i: each int; a[i] > 0) " * 13 + ";",
        "type t0 = int;" + "".join(f"type t{n + 1} = {{t{n}, t{n}}};" for n in range(60)),
        "a0 := 1;" + "".join(f"a{n + 1} := {{a{n}}};" for n in range(60)),
    ],
    ids=["operators", "blocks", "loops", "quantifiers", "doubling types", "inferred types"],
)
def test_deep_nesting_is_refused(text):
    with pytest.raises(ProgramError, match=r"nested|parts"):
        translated(TABLE + text)


def test_nesting_below_the_limits_is_accepted():
    assert translated(TABLE + "while (false) " * 12 + "{ x := " + "1 + " * 120 + "1; }").operators


RICH = """
type R = {a: int, s: string, w: time}; r: R = input;
t: table maximum(2)[k: int] of {x: int, y: string} weight float;
f: function(n: int, v: array of int): int { v[0] = n; return v[0] / 2; }
static m: map[string] of int = {"a": 1};
v := new(array of int, 2, 0); v[1] += f(r.a, v); q := r; q.a++;
do v[$ - 1] = v[0] & 3; while (false); switch (r.a) { case 1, 2: q.a = 0; default: ; }
when (i: each int; k: some string; m[k] > v[i]) emit t[m[k]] <- {v[1], format("%d", q.a)} weight 1;
if (def(m[r.s]) and not haskey(m, r.s[0:1])) return; else emit t[hourof(r.w)] <- {1, "b"} weight 2;
"""
TOKEN = re.compile(r'`[^`]*`|"[^"]*"|\w+|<-|[=+]=|\+\+|\S')


@pytest.mark.parametrize("original", ["web_log", "rich"])
def test_a_mutated_program_is_refused_with_a_place_or_else_runs(original):
    example = Path(examples.__file__).with_name("web_log.szl").read_text().partition("\n")[2]
    tokens = TOKEN.findall(RICH if original == "rich" else example)
    assert translated(" ".join(tokens)).operators
    rng = random.Random(1)
    accepted = 0
    for _ in range(MUTATIONS):
        mutated, at = list(tokens), rng.randrange(len(tokens))
        alike = [each for each in tokens if each.isalnum() == tokens[at].isalnum()]
        mutated[at : at + rng.choice([0, 1, 1, 1, 3])] = rng.choices(alike, k=rng.choice([0, 1, 1]))
        try:
            program = translated(" ".join(mutated))
        except ProgramError as error:
            assert re.match(r"a.szl:1:\d+: .*\n.*\n *\^", str(error))
        else:
            accepted += 1
            program.operators[0].function(program.inputs[0].sample[0], 0)
    assert 0 < accepted < MUTATIONS
