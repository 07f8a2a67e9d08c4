import pointstamp as ps


def test_an_input_gets_its_default_only_if_it_is_not_bound():
    flow = ps.Dataflow()
    for name in ("bound", "unbound"):
        flow.input(name, default=[[1], [2]]).output(f"from-{name}")
    result = ps.run(flow, {"bound": [[7]]})
    assert dict(result) == {"from-bound": {0: [7]}, "from-unbound": {0: [1], 1: [2]}}
