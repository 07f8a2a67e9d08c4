import pointstamp as ps


def test_each_keys_records_of_one_time_come_together_and_in_order(run):
    flow = ps.Dataflow()
    left, right = (
        flow.events(name, {"key": str, "at": int, "n": int}, time="at", delay=1)
        for name in ("left", "right")
    )
    left.key_by("key").simultaneous(right.key_by("key")).output("together")
    inputs = {
        "left": [[("a", 2, 9), ("a", 1, 5)], [("a", 2, 3), ("b", 4, 0)], []],
        "right": [[("a", 2, 7)], [("a", 4, 1)], []],
    }
    assert run(flow, inputs)["together"] == {
        1: [(1, [[("a", 1, 5)], []]), (2, [[("a", 2, 9), ("a", 2, 3)], [("a", 2, 7)]])],
        2: [(4, [[("b", 4, 0)], []]), (4, [[], [("a", 4, 1)]])],
    }


def test_late_records_need_no_output(run):
    flow = ps.Dataflow()
    flow.events("times", time=int, late=False).late.map(str).output("texts")
    assert run(flow, {"times": [[5, 3]]}) == {"texts": {0: ["3"]}}
