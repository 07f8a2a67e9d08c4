"""These need no server, nor the extra."""

import sys

import pytest

import pointstamp as ps
from pointstamp.io.globs import refuse_reading_outputs
from pointstamp.io.paths import sink_for, source_for
from pointstamp.recovery.store import store_at

USES = [source_for, sink_for, store_at]


@pytest.mark.parametrize("use", USES)
def test_without_the_extra_the_error_is_its_install_command(use, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(ps.InputError, match=r"pip install 'pointstamp\[s3\]'"):
        use("s3://bucket/a.csv")


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("s3://", "names no bucket"),
        ("s3:///a.csv", "names no bucket"),
        ("s3://my bucket/a.csv", "names no bucket"),
        ("s3://localhost:9000/bucket/a.csv", "AWS_ENDPOINT_URL"),
        ("s3://id:hunter2@bucket/a.csv", "holds no credentials"),
        ("s3://id:hunter2/more@bucket/a.csv", "holds no credentials"),
        ("s3://bucket/a.csv?X-Amz-Signature=hunter2", "holds no credentials"),
        ("s3://bucket/a.csv?region=x&secret_key=hunter2", "holds no credentials"),
        ("s3://bucket/a\n.csv", "control characters"),
        ("s3://bucket/\udcff.csv", "UTF-8"),
        ("s3://bucket/" + "é" * 500 + ".csv", "at most 900 bytes"),
    ],
    ids=lambda value: ascii(value[:45]),
)
def test_a_malformed_url_is_refused_and_not_quoted(use, url, cause):
    with pytest.raises(ps.InputError, match=cause) as caught:
        use(url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("pattern", "output", "is_refused"),
    [
        ("s3://one/in/*.csv", "s3://one/in/out.csv", True),
        ("s3://one/**/*.csv", "s3://one/a/b/out.csv", True),
        ("s3://one/in/", "s3://one/in/out.csv", True),
        ("s3://one/in", "s3://one/in/", True),
        ("s3://one/**/*.jsonl", "s3://one/out/", True),
        ("s3://one/**/*.csv", "s3://one/out.csv/", True),
        ("s3://one/**/*.csv", "s3://one/out/", False),
        ("**/*.jsonl", "out/", True),
        ("**/*.csv", "out/", False),
        ("s3://one/in/*.csv", "s3://two/in/out.csv", False),
        ("s3://one/in/", "s3://one/in/out/", False),
        ("s3://one/in/a.csv", "s3://one/in/out.csv", False),
        ("s3://one/*.csv", "out.csv", False),
    ],
)
def test_an_input_may_not_take_in_an_output(pattern, output, is_refused):
    try:
        refuse_reading_outputs({"in": pattern}, {"out": output})
    except ps.InputError as error:
        assert is_refused, error
    else:
        assert not is_refused


def test_two_outputs_may_not_share_an_object():
    flow = ps.Dataflow()
    records = flow.input("in")
    records.output("a")
    records.output("b")
    with pytest.raises(ps.InputError, match="both bound to S3://"):
        ps.run(flow, {"in": [[1]]}, {"a": "s3://bucket/x.txt", "b": "S3://bucket/x.txt"})
