"""A faulty program gets an error at its place, and nothing else."""

import os
import re
from pathlib import Path
from random import Random

import pytest

from pointstamp import examples, river
from pointstamp.syntax.parsing import MAX_NESTING
from pointstamp.syntax.source import ProgramError
from tests.river.cql.running import run

INPUTS = "s : {a : int; w : string} stream; r : {a : int} relation;\n"
MUTATIONS = int(os.environ.get("POINTSTAMP_EXAMPLES", 20)) * 10


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("select ^aa from s", "there is no field 'aa'; did you mean 'a'?"),
        ("select ^time from s", "declare time : int"),
        ("select ^a from s, r", "'a' is ambiguous; write s.a or r.a"),
        ("select a from ^t", "'t' is not declared"),
        ("select ^x.a from s", "the query has no source 'x'"),
        ("select a from r^[now]", "only a stream has a window"),
        ("select s.a from s, ^s", "two sources are called 's'"),
        ("select w from s ^right join r on true", "the joins are inner, cross and left"),
        ("select w from s join r on ^z.a = 1, r z", "the query has no source 'z'"),
        ("select a from s where ^a", "this is of type int, where bool is needed"),
        ("select a ^+ w from s", "'+' does not apply to int and string"),
        ("select a from s where a in (1, ^'x')", "this is of type string, where int is needed"),
        ("select ^sum(w) from s", "sum takes a number"),
        ("select sum(^max(a)) from s", "max is an aggregate"),
        ("select a from s where ^count(*) > 1", "none can be used here"),
        ("select ^w from s group by a", "'w' must be in group by"),
        ("select a from s[rows ^0]", "this must be from 1"),
        ("select a from s[range 1 ^week]", "the units are"),
        ("select a from s[partition by ^b rows 1]", "there is no field 'b'"),
        ("select a from s union ^select a, w from s", "this gives 2 fields, where 1"),
        ("select a from s union ^select w from s", "this gives string for 'a', where int"),
        ("^select istream(a) from s union select a from r", "they must be alike"),
        ("q : {a : int} stream = ^select a from s[now]", "istream, dstream or rstream"),
        ("q : {a : int} relation = ^select istream(a) from s", "declared as a relation"),
        ("q : ^{time : int} stream = select a from s", "its own column 'time'"),
        ("q : {a : ^text} stream", "the types are bool, int, float, string"),
        ("q : {url : string} stream ^from common_log", "a log has no field 'url'"),
        ("q : {a : int} stream sample ^(1)", "a record of this input is (time, a)"),
        ("q : {a : int} stream sample (^null, 1)", "this cannot be null"),
        ("param size = ^1 / 0", "a parameter cannot be null"),
        ("select ^coalesce() from s", "at least one value"),
        ("^s = select a from r", "'s' is already declared"),
        ("select a from s; ^select a from r", "name this query"),
        ("^@Keys(w) select a, count(*) from s", "no grouping, join or partition"),
        ("^@Commutative select a from s", "its instants come in order"),
        ("view v = select a from s^", "no query that is an output"),
        ("select a from s[range 3^", "the program ends too soon"),
        ("select a from s where a > 1 ^order by a", "'order' is not expected here"),
    ],
    ids=lambda text: text[:24],
)
def test_a_fault_is_named_at_its_place(text, message):
    with pytest.raises(ProgramError) as raised:
        river.from_text(INPUTS + text.replace("^", ""), "cql")
    first, _, carets = str(raised.value).split("\n")
    assert first.startswith(f"<program>:2:{text.index('^') + 1}: ")
    assert message in first
    assert "^" in carets


@pytest.mark.parametrize(
    ("params", "message"),
    [({"size": "x"}, "size is of type int"), ({"sise": 1}, "no parameter 'sise'; it has: size")],
)
def test_a_bad_parameter(params, message):
    with pytest.raises(ProgramError, match=message):
        river.from_text(INPUTS + "param size = 1; select a from s[rows size]", "cql", params=params)


@pytest.mark.parametrize(
    "nested",
    [
        lambda depth: "select " + "a + " * depth + "1 from s",
        lambda depth: "select " + "not " * depth + "max(a) = 1 from s having true",
        lambda depth: "select a from s where " + "a = 1 or " * depth + "true",
        lambda depth: "select " + "true ? 1 : " * depth + "a from s",
        lambda depth: "select a from s union " * depth + "select a from s",
        lambda depth: "select a from (" * (depth // 4) + "select a from s" + ")" * (depth // 4),
    ],
)
def test_nesting_works_up_to_the_limit_and_is_refused_beyond(nested):
    assert run(INPUTS + nested(MAX_NESTING - 14), s=[[(1, 1, "x")]], r=[[]])["result"]
    with pytest.raises(ProgramError, match=f"nested more than {MAX_NESTING} deep"):
        river.from_text(INPUTS + nested(800), "cql")


SOUND = [
    (Path(examples.__file__).parent / "web_log.cql").read_text(encoding="utf-8"),
    INPUTS + "param n = 2 ; @Parallel @Keys(a) q = select dstream ( a , avg ( a ) + 1.5 as m ) "
    "from s [ partition by a rows n slide 2 ] group by a , 1 having min ( w ) like 'x%'",
    INPUTS + "q : { a : float } relation = select distinct x . a from s [ now ] x left join r "
    "on x . a = r . a + 1 except select case when a is null then null else - a end from r",
    "select istream ( * ) from p [ now ] , h where p . x <= h . y and p . k in ( h . k , 'a' )",
    "t : { time : int ; x : float } stream from separated ( ',' ) delay 1 sample ( '1,2' ) ; "
    "select coalesce ( x , null ) , count ( distinct x ) from ( select t . * from t ) [ range 2 ]",
]


def test_a_mangled_program_is_refused_or_runs():
    random = Random(0)
    programs = [re.findall(r"'.*?'|[\w.]+|[<>!]=|\S", re.sub("-- .*", "", each)) for each in SOUND]
    words = [word for program in programs for word in program] + ["true", "0", "9" * 30, "é", "\0"]
    accepted = 0
    for _ in range(MUTATIONS):
        program = list(random.choice(programs))
        for _ in range(random.choice([1, 1, 2])):
            at = random.randrange(len(program))
            alike = [word for word in words if word[0].isalnum() == program[at][0].isalnum()]
            program[at : at + random.choice([0, 1, 1, 1, 2])] = random.sample(
                alike, random.choice([0, 1, 1, 1])
            )
        try:
            flow = river.from_text(" ".join(program), "cql")
        except ProgramError as error:
            assert re.fullmatch(r"<program>:\d+:\d+: .+\n.*\n *\^+", str(error))
        else:
            run(flow, **flow.samples)
            accepted += 1
    assert accepted > MUTATIONS // 50
