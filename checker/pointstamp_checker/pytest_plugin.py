"""The pytest plugin: the `check_flow` fixture, and schedule files as tests.

pytest loads this in every project that has pointstamp, so the checker is imported only when used.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pointstamp_checker.report import Report

_OPTIONS = {
    "seed": (int, "fix the sequence of schedules"),
    "schedules": (int, "stop each check after this many schedules"),
    "seconds": (float, "stop each check after this long"),
}
_FORMAT = b'"pointstamp-schedule"'
_BYTES_SEARCHED = 65_536


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pointstamp", "checking dataflows with check_flow")
    for name, (kind, meaning) in _OPTIONS.items():
        group.addoption(f"--pointstamp-{name}", type=kind, metavar="N", help=meaning)


@pytest.fixture
def check_flow(request: pytest.FixtureRequest) -> Callable[..., "Report"]:
    """Like `pointstamp_checker.check`, but fails the test unless the verdict is ``holds``."""
    from pointstamp_checker.api import check

    given = {name: request.config.getoption(f"--pointstamp-{name}") for name in _OPTIONS}
    overrides = {name: value for name, value in given.items() if value is not None}
    if overrides.keys() & {"schedules", "seconds"}:
        overrides = {"schedules": None, "seconds": None} | overrides

    def check_flow(flow: Any, workers: int = 2, crashes: int = 0, **options: Any) -> "Report":
        __tracebackhide__ = True
        report = check(flow, workers, crashes, **(options | overrides))
        if not report:
            advice = f"Check it the same way with: pytest --pointstamp-seed={report.seed}"
            if report.violations:
                advice += "\nCopy the schedule file to your tests, and it will run as one of them."
            pytest.fail(f"{report!r}\n{advice}", pytrace=False)
        return report

    return check_flow


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix == ".json" and _is_schedule_file(file_path):
        return ScheduleFile.from_parent(parent, path=file_path)
    return None


def _is_schedule_file(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            # Without its zeros, UTF-16 reads as ASCII.
            return _FORMAT in file.read(_BYTES_SEARCHED).replace(b"\0", b"")
    except OSError:
        return False


class ScheduleFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield SavedSchedule.from_parent(self, name="replay")


class SavedSchedule(pytest.Item):
    """Passes once the violation no longer recurs."""

    def runtest(self) -> None:
        from pointstamp import InputError
        from pointstamp_checker.replaying import replay

        try:
            outcome = replay(self.path)
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if not outcome:
            pytest.fail(outcome.text, pytrace=False)
        if outcome.is_stale:
            self.warn(pytest.PytestWarning(f"It no longer fits its flow.\n{outcome.text}"))
        print(outcome.text)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"replay of {self.path.name}"
