import pytest

from tests.io.drive import EDGES, Writing, read, refusal, saved, write


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(
    ("name", "ending"),
    [("out", ".jsonl"), ("out.csv", ".csv"), ("a/b.TSV.gz", ".tsv.gz"), ("o.parquet", ".parquet")],
)
def test_each_epoch_is_a_part_in_the_format_that_the_folder_names(name, ending, tmp_path):
    folder = tmp_path / name
    with Writing(f"{folder}/", EDGES) as output:
        output.epoch(3, [(1, 2)], [(3, 4)])
        assert read(folder, EDGES) == [(1, 2), (3, 4)]
        output.epoch(100_000_000, [(5, 6)])
    assert names_in(folder) == [f"part-00000003{ending}", f"part-100000000{ending}"]
    assert read(folder, EDGES) == [(1, 2), (3, 4), (5, 6)]


@pytest.mark.parametrize("bounded", [True, False])
def test_stale_parts_go_and_other_files_stay(bounded, tmp_path):
    others = ["notes.txt", "part-00000001.bak", "part-00001.jsonl"]
    for name in [*others, "part-00000000.jsonl", "part-00000007.csv"]:
        saved(tmp_path, name, "0\n")
    with Writing(f"{tmp_path}/", bounded=bounded) as output:
        output.epoch(0, [1])
        output.epoch(1, [2])
    assert names_in(tmp_path) == sorted([*others, "part-00000000.jsonl", "part-00000001.jsonl"])
    assert read(tmp_path) == [1, 2]


def test_a_failed_job_leaves_the_old_parts(tmp_path):
    write(f"{tmp_path}/", ["old"])
    output = Writing(f"{tmp_path}/")
    output.epoch(0, ["new"])
    output.sink.abort()
    assert (names_in(tmp_path), read(tmp_path)) == (["part-00000000.jsonl"], ["old"])


def test_an_empty_output_is_one_empty_part(tmp_path):
    folder = tmp_path / "out.csv"
    write(f"{folder}/", columns=EDGES)
    assert [part.read_text() for part in folder.iterdir()] == ["src,dst\n"]
    assert read(folder) == []


def test_parts_of_several_formats_are_refused(tmp_path):
    saved(tmp_path, "part-00000000.csv", "a\n")
    saved(tmp_path, "part-00000001.txt", "a\n")
    assert "several formats" in refusal(tmp_path)
