import pickle
from itertools import islice

import pytest

from pointstamp import Bookmark, File, InputError, SourceContext
from pointstamp.batches import as_rows, schema_of
from pointstamp.io.paths import source_for
from pointstamp.io.reading import follow_source
from tests.io.drive import EDGES, saved

pytestmark = pytest.mark.usefixtures("any_block_size")


class Follower:
    """Reads a followed file until it is idle. If it `restarts`, it does so before each reading."""

    def __init__(self, file, restarts, dead_letters=False):
        source = source_for(file)
        self.source = source.setting_aside() if dead_letters else source
        self.restarts = restarts
        self.items = self.bookmark = None
        self.taken = 0

    def news(self):
        skipped = 0
        if self.restarts or self.items is None:
            self.close()
            context = SourceContext("input", schema_of({"n": int}), bookmark=self.bookmark)
            self.items, skipped = self.source.read(context), self.taken
        records = []
        for item in self.items:
            if isinstance(item, Bookmark):
                self.bookmark, self.taken = pickle.loads(pickle.dumps(item.value)), 0
            elif not len(item):
                return [row[0] if len(row) == 1 else row[1:3] for row in records[skipped:]]
            else:
                records += as_rows(item)
                self.taken += len(item)
        raise AssertionError("a followed file never ends")

    def close(self):
        if self.items:
            self.items.close()


@pytest.fixture(params=[False, True], ids=["running", "restarted"])
def follow(request, monkeypatch):
    monkeypatch.setattr(follow_source, "POLL_SECONDS", 0)
    followers = []

    def start(path, **options):
        followers.append(Follower(File(path, follow=True), request.param, **options))
        return followers[-1].news

    yield start
    for follower in followers:
        follower.close()


def append(path, text):
    with path.open("ab") as file:
        file.write(text.encode() if isinstance(text, str) else text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_row_comes_when_its_line_has_ended(follow, encoding, tmp_path):
    news, seen = follow(tmp_path / "a.csv"), []
    content = 'Title\nN;é\n12;"a\nb"\n34;\n5'.encode(encoding)
    for position in range(len(content)):
        seen += news()
        append(tmp_path / "a.csv", content[position : position + 1])
    assert seen + news() == [12, 34]


def test_a_rotated_file_is_finished_before_its_successor(follow, tmp_path):
    path = saved(tmp_path, "a.csv", "n\n1\n")
    news = follow(path)
    assert news() == [1]
    old = path.rename(tmp_path / "a.csv.1")
    path.touch()
    append(old, "2\n")
    assert news() == [2]
    append(old, "3")
    append(path, "m,n\n0,4\n")
    assert (news(), news()) == ([3, 4], [])


def test_a_truncated_file_is_read_from_its_start(follow, tmp_path, caplog):
    path = saved(tmp_path, "a.csv", "n\n1\n23")
    news = follow(path, dead_letters=True)
    assert news() == [1]
    path.write_text("n\n4\n5\n6\n7\n")
    assert (news(), news()) == ([(3, "23"), 4, 5, 6, 7], [])
    assert "a.csv was truncated" in caplog.text


def test_a_longer_copy_is_not_read_again(follow, tmp_path):
    path = saved(tmp_path, "a.csv", "n\n1\n")
    news = follow(path)
    assert news() == [1]
    saved(tmp_path, "copy", "n\n1\n2\n").replace(path)
    assert news() + news() == [2]


def test_a_glob_finds_new_files_and_knows_renamed_ones(follow, tmp_path, monkeypatch):
    monkeypatch.setattr(follow_source, "GRACE_SECONDS", -1)
    news = follow(tmp_path / "*.txt")
    saved(tmp_path, "b.txt", "1\n")
    assert news() == [1]
    saved(tmp_path, "a.txt", "3\n")
    append((tmp_path / "b.txt").rename(tmp_path / "c.txt"), "2\n4")
    assert news() == [2, 3]
    (tmp_path / "c.txt").rename(tmp_path / "c.old")
    assert (news(), news()) == ([4], [])


def test_a_wrong_header_is_named_without_waiting_for_many_rows(tmp_path):
    file = File(saved(tmp_path, "a.csv", "src,to\n1,2\n"), follow=True)
    with pytest.raises(InputError, match="no column 'dst'"):
        list(islice(source_for(file).read(SourceContext("input", schema_of(EDGES))), 10))


@pytest.mark.parametrize("name", ["a.txt.gz", "a.parquet", "absent/a.txt", "."])
def test_what_cannot_be_followed_is_refused(name, tmp_path):
    with pytest.raises(InputError):
        source_for(File(tmp_path / name, follow=True))
