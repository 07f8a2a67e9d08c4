"""What a new user is told, who has guessed wrong."""

import sys

import pytest

import pointstamp as ps
from pointstamp import river
from pointstamp.loading import load_flow
from pointstamp_checker import check


class Misspelt(ps.Vertex):
    def on_notification(self, time):
        pass


class NeverAsks(ps.Vertex):
    def on_recv(self, port, record, time):
        self.send_by(0, record, time)

    def on_notify(self, time):
        pass


def events(flow):
    return flow.events("events", {"at": int}, time="at")


@pytest.mark.parametrize(
    ("guess", "advice"),
    [
        (lambda flow: flow.input("in").map(str).key_by, r"flow\.events\(name"),
        (lambda flow: flow.input("in").to_columns({"at": int}).window, r"flow\.events\(name"),
        (lambda flow: events(flow).window, r"call key_by\(\.\.\.\) first"),
        (lambda flow: events(flow).key_by().window(ps.Session(3)).output, "fold or aggregate"),
        (lambda flow: events(flow).nonsense, "^'Events' object has no attribute 'nonsense'$"),
    ],
)
def test_a_method_of_another_kind_of_stream_gets_directions(guess, advice):
    with pytest.raises(AttributeError, match=advice):
        guess(ps.Dataflow())


@pytest.mark.parametrize(
    ("guess", "advice"),
    [
        (lambda stream: stream.exchange("user"), "takes a function"),
        (lambda stream: stream.apply(Misspelt), "on_notification would never be called"),
        (lambda stream: stream.apply(NeverAsks()), r"partial\(Class"),
        (lambda stream: stream.iterate(lambda inner: inner.apply(NeverAsks)), "outputs=2"),
    ],
)
def test_a_wrong_argument_is_refused_while_the_flow_is_built(guess, advice):
    with pytest.raises(ps.FlowError, match=advice):
        guess(ps.Dataflow().input("in"))


def test_a_result_says_which_outputs_it_has():
    flow = ps.Dataflow()
    flow.input("in").output("copy")
    result = ps.run(flow, {"in": [[1]]})
    assert "out" not in result
    with pytest.raises(KeyError, match="unbound: copy"):
        result["out"]


@pytest.mark.parametrize(
    ("parameter", "text", "value"),
    [
        ("limit: int | None = 9", "None", None),
        ("limit: None | int = 9", "4", 4),
        ("limit: typing.Optional[str] = 'a'", "None", None),
        ("limit=None", "None", None),
        ("limit=None", "4", "4"),
        ("limit: str = 'a'", "None", "None"),
    ],
)
def test_a_parameter_is_none_where_it_may_be(tmp_path, monkeypatch, parameter, text, value):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "limited.py").write_text(
        "import typing\nimport pointstamp as ps\n"
        f"def build({parameter}):\n"
        "    flow = ps.Dataflow()\n"
        "    flow.input('in', sample=[[limit]])\n"
        "    return flow\n"
    )
    assert load_flow(str(tmp_path / "limited.py"), {"limit": text}).samples == {"in": [[value]]}


def test_a_flow_without_its_ending_is_recognised(tmp_path):
    (tmp_path / "words.py").touch()
    with pytest.raises(ps.InputError, match=r"did you mean .*words\.py\?"):
        load_flow(str(tmp_path / "words"))


def test_a_rotated_log_is_told_how_to_give_its_format(tmp_path):
    (tmp_path / "access.log.1").write_text("a\n")
    with pytest.raises(ps.InputError, match=r"--input-option NAME\.format=txt"):
        ps.run(load_flow("wordcount"), {"lines": tmp_path / "access.log.1"})


def test_a_report_says_what_a_notification_needs_and_what_delivery_it_assumed():
    flow = ps.Dataflow()
    flow.input("in", sample=[[1]]).apply(NeverAsks).output("out")
    options = {"seed": 1, "schedules": 2, "strategy": "random"}
    text = " ".join(str(check(flow, **options)).split())
    assert text.count("given to notify_at") == 1
    assert "weak productions may repeat" in text
    assert "weak productions" not in str(check(flow, keep_duplicates="in", **options))


def test_only_an_approximate_table_needs_datasketches(monkeypatch):
    monkeypatch.setitem(sys.modules, "datasketches", None)
    river.from_text("t: table sum of int; emit t <- 1;", "sawzall")
    with pytest.raises(ps.InputError, match="pip install datasketches"):
        river.from_text("t: table quantile(5) of int; emit t <- 1;", "sawzall")
