import time

import pointstamp as ps


def test_an_input_whose_late_records_nothing_takes_is_sampled():
    flow = ps.Dataflow()
    flow.events("times", time=int, late=False).output("out")
    with ps.start(flow, stall_after=0.3) as job:
        job.input("times").send_epoch([5, 3])
        monitor = job._monitor
        while "times" not in monitor.sample.event_time:
            assert monitor._thread.is_alive()
            time.sleep(0.01)
