"""A checkpoint finds state by the names of River's vertices, which hold the optimiser's decisions.

A line of these pins that changes is a job that can no longer resume.
"""

from itertools import combinations
from pathlib import Path

from pointstamp import examples, river
from pointstamp.river.cql import costs
from pointstamp.river.layout import lay_out
from tests.stored.jobs.languages import PROGRAMS
from tests.surface.pins import assert_pinned

SUFFIXES = {".brooklet", ".cql", ".str", ".szl"}
INPUTS = "s : {a : int; b : int} stream; r : {a : int; c : int} stream;"
STATEMENTS = {
    "kept": "select a from s where b = 1",
    "most": "select a from s where b != 1",
    "counts": "select istream(a, count(*)) from s[range 9] group by a",
    "slides": "select a, sum(b) from s[range 9 slide 3] group by a",
    "instants": "select rstream(a, sum(c)) from r[now] group by a",
    "joined": "select b, c from s[range 3], r[rows 5] where s.a = r.a",
    "tested": "select b, c from s[range 3], r[range 3] where s.a = r.a and b < c",
    "found": "select rstream(b, c) from s[now], r[partition by a rows 1] where s.a = r.a",
    "only": "rstream(select distinct a from s[range 5] except select a from r[range 5])",
    "both": "dstream(select a from s[range 2] union all select a from r[range 4])",
}


def cql(names):
    text = INPUTS + "".join(f"{name} = {STATEMENTS[name]};" for name in names)
    return river.from_text(text, "cql")


def test_the_vertices_of_the_bundled_programs():
    folders = Path(examples.__file__).parent, PROGRAMS
    paths = [path for each in folders for path in sorted(each.iterdir()) if path.suffix in SUFFIXES]
    lines = [
        f"{path.name} {name}" for path in paths for name in sorted(river.load(path).plan().stages)
    ]
    assert_pinned("river_vertices.txt", lines)


def test_the_costs_and_the_places_that_follow_from_them():
    """A change too small to move these programs would move another, so the numbers are here too."""
    lines = [f"{name} = {value}" for name, value in vars(costs).items() if name.isupper()]
    estimates = cql(STATEMENTS).program.estimates
    lines += [f"{name} works {work:.6g}" for name, work in estimates.work.items()]
    lines += [f"{queue} sends {cost:.6g}" for queue, cost in sorted(estimates.sending.items())]
    lines.append(f"feeding works {estimates.feeding:.6g} in key group {estimates.feeder_group}")
    lines += [site.name for site in lay_out(cql(STATEMENTS).program)]
    for names in list(combinations(STATEMENTS, 3))[::4]:
        groups = [site.name.rpartition("@")[2] for site in lay_out(cql(names).program)]
        lines.append(f"{' '.join(names)}: {' '.join(groups)}")
    assert_pinned("river_costs.txt", lines)
