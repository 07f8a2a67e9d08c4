"""A year of flights: windows and late rows must equal DuckDB's. ``tox -e windows`` runs these."""

import pytest

import pointstamp as ps
from tests.eventtime.windows import flights
from tests.eventtime.windows.helpers import FORMS, IS_THOROUGH, running

pytestmark = [
    pytest.mark.skipif(not IS_THOROUGH, reason="run `tox -e windows`"),
    pytest.mark.timeout(600),
]
OUTPUTS = [*flights.KINDS, "late"]


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flights")
    expected = flights.prepare(folder)
    assert all(len(lines) > 10_000 for lines in expected.values())
    return folder / "flights.csv", expected


def assert_lines(path, expected):
    found = sorted(path.read_text().splitlines()[1:])
    is_same = found == expected  # Apart, or pytest would take minutes to show a difference.
    assert is_same, (path.name, len(found), len(expected), sorted({*found} ^ {*expected})[:6])


@pytest.mark.parametrize("kind", flights.PARAMETERS)
@pytest.mark.parametrize(("workers", "epoch_size"), [(1, None), (2, 1000), (5, 77_777)])
def test_the_example(year, tmp_path, kind, workers, epoch_size):
    source, expected = year
    params = {"key": "carrier", "time": "scheduled", "value": "delay", "kind": kind}
    params |= {"delay": f"{flights.DELAY_MINUTES}m", **flights.PARAMETERS[kind]}
    outputs = {name: tmp_path / f"{name}.csv" for name in ("totals", "late")}
    ps.run(
        "window", {"events": source}, outputs, params=params, workers=workers, epoch_size=epoch_size
    )
    assert_lines(outputs["totals"], expected[kind])
    assert_lines(outputs["late"], expected["late"])


@pytest.mark.parametrize("form", FORMS)
def test_every_kind_through_kills_of_workers_and_of_the_whole_job(year, tmp_path, form):
    source, expected = year
    command = [f"{flights.__name__}:build", "--param", f"form={form}"]
    command += ["--input", f"events={source}", "--epoch-size", "2500"]
    command += ["--checkpoint-dir", "checkpoints", "--checkpoint-every", "0.05"]
    command += [part for name in OUTPUTS for part in ("--output", f"{name}={name}.csv")]
    published, whole = (
        tmp_path / "tumbling.csv",
        sum(len(line) + 1 for line in expected["tumbling"]),
    )

    def await_share(job, share):
        job.until(lambda: published.exists() and published.stat().st_size > share * whole)

    for workers, shares in (2, (0.05, 0.15)), (3, (0.3, 0.45)):
        with running([*command, "--workers", str(workers)], tmp_path) as job:
            await_share(job, shares[0])
            job.workers()[-1].kill()
            await_share(job, shares[1])
    assert published.stat().st_size < whole
    with running([*command, "--workers", "1"], tmp_path) as job:
        assert job.wait() == 0, job.stderr
    for name in OUTPUTS:
        assert_lines(tmp_path / f"{name}.csv", expected[name])
