"""Writing a schedule file, and taking the steps of one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pointstamp import InputError
from pointstamp_checker.explorer import playing
from pointstamp_checker.explorer.opening import Opened
from pointstamp_checker.explorer.tree import Tree
from pointstamp_checker.storage import schedule_file

_STEPS_TO_THE_FAULT = 2_000


def write(path: Path, text: str) -> None:
    with writing(path):
        if path.is_file() and path.stat().st_size:
            _refuse_unless_a_schedule(path)
        path.write_text(text)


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


def follow(tree: Tree, opened: Opened) -> list[str]:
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
