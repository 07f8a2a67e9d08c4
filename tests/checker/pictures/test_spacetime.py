from xml.etree import ElementTree

from pointstamp_checker.pictures.spacetime import draw_moments, moments_of
from pointstamp_model import WITH_RECOVERY, Model
from pointstamp_spec import actions as a
from tests.model.programs import Sum, chain

EDGE = "in.0>v.0"


def moments(*schedule):
    # Worker 0 reads the odd numbers, and they go to worker 1.
    model = Model(chain(Sum, [[1], [3]], workers=2), WITH_RECOVERY)
    return moments_of(model, model.initial(), schedule)


def arrows(rows):
    return [(start, end, kind) for end, row in enumerate(rows) for start, kind in row.causes]


def test_each_arrival_points_back_to_its_own_sending():
    feed, receive, flush = a.Feed(0, "in"), a.Receive(1, EDGE, 0), a.Flush(0)
    rows = moments(feed, flush, feed, flush, receive, a.Learn(1, 0), receive)
    assert arrows(rows) == [(0, 4, "message"), (1, 5, "announcement"), (2, 6, "message")]
    assert rows[6].caption == "v gets [3] at (1); asks for (1)"


def test_after_a_crash_a_saved_message_comes_from_the_recovery():
    checkpoint = [a.Pause(0), a.Pause(1), a.Snapshot(0), a.Snapshot(1), a.Commit()]
    failure = [a.Crash(0), a.Recover(1), a.Recover(0)]
    rows = moments(a.Feed(0, "in"), *checkpoint, *failure, a.Receive(1, EDGE, 0))
    assert arrows(rows) == [(2, 3, "marker"), (1, 4, "marker"), (7, 9, "message")]

    picture = ElementTree.fromstring(draw_moments(rows, marked=[7]))
    across = [float(each.get("cx")) for each in picture.findall(".//{*}circle")]
    assert [sorted(set(across)).index(x) for x in across] == [0, 0, 1, 0, 1, 2, 0, 1, 0, 1]
    assert len(picture.findall(".//{*}polygon")) == 3


def test_an_empty_schedule_can_be_drawn():
    assert not ElementTree.fromstring(draw_moments([])).findall(".//{*}circle")
