"""Writing a schedule file, and taking the steps of one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pointstamp import InputError
from pointstamp_checker.explorer import playing
from pointstamp_checker.explorer.opening import Opened, is_replay
from pointstamp_checker.explorer.tree import Tree
from pointstamp_checker.storage import schedule_file

_STEPS_TO_THE_FAULT = 2_000


def write(path: Path, text: str) -> None:
    with writing(path):
        if path.is_file() and path.stat().st_size:
            _refuse_unless_a_schedule(path)
        path.write_text(text)


def write_replay(path: Path, html: str) -> None:
    with writing(path):
        if path.is_file() and path.stat().st_size and not is_replay(path):
            raise InputError(f"{path} is not a replay, so it is not replaced")
        path.write_text(html, encoding="utf-8")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path!r} cannot be written: {error}") from None


def _refuse_unless_a_schedule(path: Path) -> None:
    try:
        schedule_file.read(path)
    except InputError:
        raise InputError(f"{path} is not a schedule file, so it is not replaced") from None


def follow(tree: Tree, opened: Opened) -> dict[int, list[str]]:
    """Takes a file's runs, and goes to where it opens. Returns what is to be said, by node."""
    if remarks := _take_steps(tree, opened):
        return {tree.node.id: remarks}
    said: dict[int, list[str]] = {}
    step = min(opened.stop.step, tree.step) if opened.stop else tree.step
    remarks = [opened.stop.remark] if opened.stop else []
    if other := opened.other:
        if other.engine is tree.engine and _branch_off(tree, other, said):
            remarks.append("The run that gave the other output is the second branch.")
        elif other.engine is not tree.engine:
            remarks.append(
                f"The other run has another setting ({other.engine.setting}). "
                "The replay that the check wrote holds both."
            )
    tree.step = step
    return {**said, tree.node.id: [" ".join(remarks)] if remarks else []}


def _branch_off(tree: Tree, other: Opened, said: dict[int, list[str]]) -> bool:
    """Returns whether the other run made a branch. The first stays the current one."""
    tree.step = 0
    with suppress(InputError):  # A flow that reads a clock cannot be taken again.
        _take_steps(tree, other)
    if other.stop and other.stop.step <= tree.step:
        said[tree.line[other.stop.step].id] = [other.stop.remark]
    tree.switch_to(0)
    return len(tree.branches()) > 1


def _take_steps(tree: Tree, opened: Opened) -> list[str]:
    """Stops at the file's failing step, or else its last. Returns what is to be said there."""
    remarks = []
    for number, move in enumerate(opened.moves, 1):
        if not tree.engine.allows(tree.frame, move):
            remarks.append(f"Step {number} of the file is no longer enabled: {move}.")
            break
        tree.take(move)
    if opened.goal is not None:
        outcome = "is reached" if opened.goal in tree.frame.situations else "is no longer reached"
        remarks.append(f"The goal {opened.goal} {outcome}.")
    if opened.violated is not None:
        remarks += _go_to_violation(tree, opened.violated, may_go_on=not remarks)
    return remarks


def _go_to_violation(tree: Tree, name: str, may_go_on: bool) -> list[str]:
    """As in a replay, the fault may lie in the fair finish that follows the file's steps."""
    last, fairly = tree.step, playing.fairly()
    while True:
        if steps := [each["step"] for each in tree.frame.violations if each["property"] == name]:
            tree.step = steps[0]
            return []
        if not may_go_on or not tree.frame.enabled or tree.step == last + _STEPS_TO_THE_FAULT:
            break
        tree.take(fairly(tree.frame))
    is_endless, tree.step = may_go_on and bool(tree.frame.enabled), last
    said = f"The file records a violation of {name}, which no single step here shows"
    endless = f": the run has not ended {_STEPS_TO_THE_FAULT:,} fair steps later" * is_endless
    return [f"{said}{endless}. `pointstamp replay` says whether it recurs."]
