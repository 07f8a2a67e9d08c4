import numpy

import pointstamp as ps
from pointstamp_checker import check
from tests.checker import flows


class Later(ps.Vertex):
    def on_recv(self, port, record, time):
        self.notify_at(ps.Time(numpy.int64(time.epoch + 1)))

    def on_notify(self, time):
        self.send_by(0, "later", time)


def test_a_time_made_of_numpy_integers_survives_checkpoints():
    report = check(flows.flow_of(flows.gathered(Later)), crashes=1, seed=0, schedules=30)
    assert report, report
