import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pointstamp.errors import InputError
from pointstamp.io.paths import source_for
from pointstamp.io.source import Advance, SourceContext
from tests.io.drive import (
    EDGES,
    Writing,
    read,
    read_epochs,
    refusal,
    saved,
    without_bookmarks,
    yielded,
)

ROWS = [(n, n**4) for n in range(100)]
CSV = "src,dst\n" + "".join(f"{src},{dst}\n" + "\n" * (src % 7 == 0) for src, dst in ROWS)


def stored(form, folder):
    if form == "parquet":
        table = pa.table(list(zip(*ROWS, strict=True)), names=list(EDGES))
        pq.write_table(table, folder / "a.parquet", row_group_size=9)
        return folder / "a.parquet"
    if form.endswith("/"):
        with Writing(f"{folder}/a.{form}", EDGES) as output:
            for epoch, (start, stop) in enumerate([(0, 1), (1, 40), (40, 100)]):
                output.epoch(epoch, ROWS[start:stop])
        return folder / f"a.{form}"
    content = {
        "csv": CSV,
        "quoted.csv": CSV.replace("src", '"src"'),
        "csv.gz": gzip.compress(CSV.encode()),
        "txt": "#" * 300 + CSV.replace(",", " "),
        "jsonl": "".join(f"[{src}, {dst}]\n" for src, dst in ROWS),
    }
    return saved(folder, f"a.{form}", content[form])


@pytest.mark.parametrize("epoch_size", [None, 1, 7, 50, 1000])
@pytest.mark.parametrize(
    "form", ["csv", "quoted.csv", "csv.gz", "txt", "jsonl", "parquet", "csv/", "parquet/"]
)
def test_epochs_do_not_depend_on_the_readers(form, epoch_size, tmp_path, set_block_size):
    set_block_size(64)
    path = stored(form, tmp_path)
    size = epoch_size or len(ROWS)
    expected = {start // size: ROWS[start : start + size] for start in range(0, len(ROWS), size)}
    for readers in (1, 2, 5):
        epochs = read_epochs(path, EDGES, readers=readers, epoch_size=epoch_size)
        assert {epoch: sorted(rows) for epoch, rows in epochs.items()} == expected


@pytest.mark.parametrize("size", range(1, 14))
def test_every_line_is_read_once_wherever_blocks_are_cut(size, tmp_path, set_block_size):
    set_block_size(size)
    path = saved(tmp_path, "a.txt", "\ufeffa\r\n\n\nlong liné, long line\nb\r\nc")
    expected = ["a", "", "", "long liné, long line", "b", "c"]
    assert read(path, readers=3, epoch_size=1) == expected


def test_readers_take_the_same_blocks_in_turn(tmp_path, set_block_size):
    set_block_size(64)
    path = stored("jsonl", tmp_path)
    [blocks] = yielded(path)
    assert len(blocks) > 10
    assert yielded(path, readers=3) == [blocks[0::3], blocks[1::3], blocks[2::3]]


def test_a_reader_without_records_does_not_hold_epochs_back(tmp_path):
    shares = yielded(saved(tmp_path, "a.txt", "a\nb\nc\n"), readers=2, epoch_size=2)
    assert shares == [[["a", "b"], Advance(1), ["c"]], [Advance(1)]]


@pytest.mark.parametrize("epoch_size", [None, 1000])
def test_a_late_error_has_its_true_line_number(epoch_size, tmp_path):
    path = saved(tmp_path, "a.csv", "src,dst\n" + "1234,5678\n" * 150_000 + "1,1.5\n2,3\n")
    assert "line 150002: " in refusal(path, EDGES, readers=2, epoch_size=epoch_size)


def test_a_file_is_read_as_long_as_it_was_when_the_job_began(tmp_path):
    source = source_for(saved(tmp_path, "a.txt", "a\nb"))
    saved(tmp_path, "a.txt", "a\nbc\nd\n")
    assert list(without_bookmarks(source.read(SourceContext("input")))) == [["a", "b"]]
    saved(tmp_path, "a.txt", "a\n")
    with pytest.raises(InputError, match="became shorter"):
        list(without_bookmarks(source.read(SourceContext("input"))))
