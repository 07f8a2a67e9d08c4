"""A report as JUnit XML, in which each property is a test."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from pointstamp import InputError
from pointstamp_checker.report import Report

_RECOGNISED_WITHIN = 4096
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Case(NamedTuple):
    name: str
    outcome: str | None = None
    """``failure``, ``error`` or ``skipped``; or None for a pass."""
    message: str = ""
    details: str = ""


def refuse_to_replace_another_file(path: Path) -> None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(_RECOGNISED_WITHIN)
            if start.strip() and not (start.lstrip().startswith(b"<") and b"<testsuite" in start):
                raise InputError(f"--junit would replace {path}, which is not a JUnit report")


def write_report(path: Path, subject: str, report: Report) -> None:
    _write(path, subject, list(_cases(report)), report)


def write_error(path: Path, subject: str, message: str) -> None:
    """For a check that has no report, so that no earlier file is taken for its result."""
    _write(path, subject, [_Case("check", "error", message.partition("\n")[0], message)])


def _cases(report: Report) -> Iterator[_Case]:
    notes = "\n".join(report.notes)
    for name, status in report.properties.items():
        if found := [each for each in report.violations if each.property == name]:
            details = [
                f"{each.explanation}\nReproduce it with: pointstamp replay {shlex.quote(each.file)}"
                for each in found
            ]
            summary = " ".join(line.strip() for line in found[0].explanation.splitlines()[:2])
            yield _Case(name, "failure", summary, "\n\n".join(details))
        elif status == "unreached" and not report.violations:
            yield _Case(name, "error", "inconclusive: its premise was not reached", notes)
        elif status in ("sampled", "exhausted"):
            yield _Case(name, details=status)
        else:
            yield _Case(name, "skipped", status)
    if report.verdict == "inconclusive" and "unreached" not in report.properties.values():
        yield _Case("check", "error", "inconclusive", notes)


def _write(path: Path, subject: str, cases: list[_Case], report: Report | None = None) -> None:
    outcomes = [case.outcome for case in cases]
    totals = {
        "tests": len(cases),
        "failures": outcomes.count("failure"),
        "errors": outcomes.count("error"),
        "time": report.seconds if report else 0,
    }
    root = _add(None, "testsuites", **totals)
    suite = _add(root, "testsuite", name=subject, skipped=outcomes.count("skipped"), **totals)
    if report:
        properties = _add(suite, "properties")
        for name in ("verdict", "seed", "schedules", "steps"):
            _add(properties, "property", name=name, value=getattr(report, name))
    for case in cases:
        element = _add(suite, "testcase", classname=subject, name=case.name, time=0)
        if case.outcome:
            _add(element, case.outcome, case.details, message=case.message)
        else:
            _add(element, "system-out", case.details)
    if report:
        _add(suite, "system-out", repr(report))
    ElementTree.indent(root)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from None


def _add(
    parent: ElementTree.Element | None, tag: str, text: str = "", /, **attributes: object
) -> ElementTree.Element:
    element = ElementTree.Element(tag, {k: _legal(str(value)) for k, value in attributes.items()})
    element.text = _legal(text)
    if parent is not None:
        parent.append(element)
    return element


def _legal(text: str) -> str:
    return _NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text)
