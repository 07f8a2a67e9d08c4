import csv
import json
import random

import pytest

import pointstamp as ps
from pointstamp.io.reading.json_lines import DEEPEST
from tests.io.drive import EDGES, read, read_epochs, refusal, saved, write
from tests.io.test_layouts import zipped

BAD = {
    "5": "has 1 field",
    "5,6,7": "has 3 fields",
    "5,1.5": "not an integer",
    "5,\\xe9": "not UTF-8",
    '5,"6"7': "text follows a closing quote",
    '5,"a\nb"': "not an integer",
}


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize("store", [saved, zipped])
@pytest.mark.parametrize("bad", BAD)
def test_a_bad_row_keeps_its_place_among_the_records(store, bad, tmp_path):
    text = f"Title\r\nsrc,dst\r\n1,2\r\n\r\n{bad}\r\n3,4\r\n{bad}"
    path = store(tmp_path, "a.csv", text.encode().replace(b"\\xe9", b"\xe9"))
    epochs = read_epochs(path, EDGES, readers=3, epoch_size=1, dead_letters=True)
    assert (len(epochs), epochs[0], epochs[2]) == (4, [(1, 2)], [(3, 4)])
    for [letter], line in [(epochs[1], 5), (epochs[3], 7 + bad.count("\n"))]:
        assert letter[:3] == (str(path), line, bad)
        assert BAD[bad] in letter[3]


def test_a_late_fraction_is_neither_lost_nor_changed(tmp_path):
    path = saved(tmp_path, "a.csv", "n\n" + "7\n" * 1_000_000 + "1.5\n007\n")
    flow = ps.Dataflow()
    flow.input("rows", columns={"n": int}).map(lambda row: row[0]).count().output("counts")
    ps.run(
        flow,
        {"rows": path},
        {"counts": tmp_path / "n.txt", "rows.dead-letters": tmp_path / "d.csv"},
        workers=2,
    )
    assert (tmp_path / "n.txt").read_text() == "7 1000001\n"
    with (tmp_path / "d.csv").open() as file:
        [letter] = csv.DictReader(file)
    assert (letter["file"], letter["line"], letter["text"]) == (str(path), "1000002", "1.5")


def test_nesting_may_reach_the_limit_but_not_pass_it(tmp_path):
    deepest = '{"a":' * DEEPEST + '"[[\\"["' + "}" * DEEPEST
    wide = json.dumps([[1]] * 1000)
    path = saved(tmp_path, "a.jsonl", f"{deepest}\n[{deepest}]\n{wide}\n")
    assert f"line 2: the JSON is nested too deeply: the limit is {DEEPEST}" in refusal(path)
    flow = ps.Dataflow()
    rows = flow.input("rows")
    rows.exchange(len).output("copy")
    rows.output("second")
    result = ps.run(flow, {"rows": path}, {"rows.dead-letters": tmp_path / "d.jsonl"}, workers=2)
    assert result["second"] == {0: [json.loads(deepest), ([1],) * 1000]}
    assert [letter["line"] for letter in read(tmp_path / "d.jsonl")] == [2]


def test_a_fault_of_the_whole_file_is_not_set_aside(tmp_path):
    for text, cause in [("src,to\n1,2\n", "no column"), ('src,dst\n1,"2\n3,4\n', "never closed")]:
        assert cause in refusal(saved(tmp_path, "a.csv", text), EDGES, dead_letters=True)


def test_only_text_files_have_dead_letters(tmp_path):
    with pytest.raises(ps.InputError, match="only files of text"):
        ps.run("wordcount", {"lines": [["a"]]}, {"lines.dead-letters": tmp_path / "d.jsonl"})


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_text_can_be_kept_from_becoming_a_formula(name, tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", '=HYPERLINK("a,b")', "\uff1d1"]
    safe = ["a=1", "a;=1", "-5", "+1.5e3", ""]
    rows = [(text, -1.5) for text in risky + safe]
    write(ps.File(tmp_path / name, escape_formulas=True), rows, columns=["=text", "n"])
    with (tmp_path / name).open(newline="") as file:
        cells = list(csv.reader(file, delimiter="," if name == "a.csv" else "\t"))
    expected = [[text, "-1.5"] for text in ["'" + text for text in risky] + safe]
    assert cells == [["'=text", "n"], *expected]
    assert '"a;=1"' in (tmp_path / name).read_text()
    assert read(write(tmp_path / name, [{"a": "=1+1"}])) == [{"a": "=1+1"}]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("ending", ["csv", "jsonl", "txt"])
def test_many_bad_rows_are_sifted_as_they_would_be_one_by_one(
    ending, seed, tmp_path, set_block_size
):
    chance = random.Random(seed)
    cells = [*map(str, range(30)), "NA", "2.5", "x7", "9" * 20]
    rows = [chance.choices(cells, k=chance.choice([2] * 8 + [0, 1])) for _ in range(60)]
    spell = {"csv": ",".join, "txt": " ".join, "jsonl": json.dumps}[ending]
    header = "src,dst\n" * (ending == "csv")
    path = saved(tmp_path, f"a.{ending}", header + "\n".join(spell(r) if r else " " for r in rows))
    records = read(path, EDGES, epoch_size=1, dead_letters=True)
    expected = [
        tuple(map(int, row)) if len(row) == 2 and set(row) <= set(cells[:30]) else line
        for line, row in enumerate(rows, 1 + bool(header))
        if row
    ]
    assert [record if len(record) == 2 else record[1] for record in records] == expected
    set_block_size(3)
    assert read(path, EDGES, epoch_size=1, dead_letters=True) == records
