from queue import SimpleQueue

from pointstamp.nodes import shift


def test_a_node_that_is_asked_before_its_workers_have_started_still_answers(monkeypatch):
    sent, lines = SimpleQueue(), []

    class Line:
        def __init__(self, link, timeout, hear):
            self.hear, self.send = hear, sent.put

        def start(self):
            lines.append(self)

    monkeypatch.setattr(shift, "Line", Line)
    shift.Shift(run=1, link=None, credentials=None, listener=None)
    lines[0].hear(("ask", 1))
    assert sent.get(timeout=60) == ("reports", {}, {})
