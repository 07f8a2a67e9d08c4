"""The commands of the terminal. Each method's docstring is its usage, and then its help."""

import difflib
import inspect
import os
import re
import shlex
from collections.abc import Callable, Iterable, Sequence

from pointstamp import InputError
from pointstamp.support.wording import counted
from pointstamp_checker.explorer import printing
from pointstamp_checker.explorer.printing import Lines
from pointstamp_checker.explorer.stepping import Explorer

_STEPS_SHOWN = 20
_COMMENT = re.compile(r"(?:^|\s+)#")


class Console:
    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        self.is_over = False
        self._commands: dict[str, Callable[..., Iterable[str]]] = {
            name.removeprefix("do_"): getattr(self, name)
            for name in vars(Console)
            if name.startswith("do_")
        }

    def greet(self) -> Lines:
        yield from printing.heading(self._explorer.about())
        view = self._explorer.view()
        yield from printing.position(view) if view["steps"] else ()
        yield from printing.remarks(view, -1)
        yield from printing.differences(view)

    def run(self, line: str) -> list[str]:
        """What a line prints. A line that is no command is taken for an action."""
        name, *rest = line.split(maxsplit=1) or ["#"]
        if name.startswith("#"):
            return []
        command = self._commands.get(name.lower())
        if command is None:
            return list(self.do_take(line.strip()))
        is_whole = command == self.do_take and not "".join(rest).startswith("#")
        words = [each.strip() for each in rest] if is_whole else _words("".join(rest))
        try:
            inspect.signature(command).bind(*words)
        except TypeError:
            raise InputError(f"usage: {_usage(command)[0]}") from None
        return list(command(*words))

    def completions(self) -> list[str]:
        """Whole lines that could be typed now."""
        about = self._explorer.about()
        ids = [action["id"] for action in self._explorer.actions()]
        arguments = {
            "take": ids,
            "show": list(map(str, range(about["workers"]))),
            "branch": [str(each["branch"]) for each in self._explorer.branches()],
            "seek": [each["name"] for each in about["goals"]],
            "mutant": ["off", *(each["name"] for each in about["mutants"])],
        }
        lines = [f"{name} {word}" for name, words in arguments.items() for word in words]
        return [*ids, *self._commands, *lines]

    # Taking steps

    def do_actions(self) -> Lines:
        """actions: List what can be taken now."""
        return _or_else(printing.actions(self._explorer.actions()), "The run is over.")

    def do_take(self, action: str) -> Lines:
        """[take] ACTION: Take an action, by its number, its id, or the beginning of its id."""
        return self._stepping(lambda: self._explorer.take(self._action(action)))

    def do_play(self, steps: str = "1", seed: str | None = None) -> Lines:
        """play [STEPS [SEED]]: Take steps at random."""
        chosen = None if seed is None else _number(seed)
        return self._stepping(lambda: self._explorer.play(_number(steps), seed=chosen))

    def do_finish(self) -> Lines:
        """finish: Take steps fairly, to the end of the run or a new violation."""
        return self._stepping(self._explorer.finish)

    def do_crash(self, worker: str = "0") -> Lines:
        """crash [WORKER|supervisor]: Kill a process. All that is in no checkpoint is lost."""
        return self._stepping(lambda: self._explorer.crash(worker))

    def do_recover(self, worker: str | None = None) -> Lines:
        """recover [WORKER]: Rebuild one worker, or all, from the last checkpoint."""
        if worker is None:
            return self._stepping(self._explorer.recover)
        return self.do_take(f"recover {worker}")

    def do_seek(self, goal: str | None = None, seconds: str = "10") -> Lines:
        """seek [GOAL [SECONDS]]: Ask Z3 for a way to a goal and take it, or list the goals."""
        if goal is None:
            yield from printing.named(self._explorer.about()["goals"])
            return
        start = self._explorer.step
        yield self._explorer.seek(goal, seconds=_seconds(seconds))["text"]
        yield from self._steps_since(start) if self._explorer.step > start else ()

    def do_mutant(self, name: str | None = None) -> Lines:
        """mutant [NAME|off]: Take the run again with a fault in the runtime, or list the faults."""
        if name is None:
            yield from printing.named(self._explorer.about()["mutants"])
            return
        self._explorer.set_mutant(None if name == "off" else name)
        yield from self._position(since=-1)

    # Moving about

    def do_undo(self, steps: str = "1") -> Lines:
        """undo [STEPS]: Go back. To take another action from there begins a branch."""
        self._explorer.undo(_number(steps))
        return self._position()

    def do_redo(self, steps: str = "1") -> Lines:
        """redo [STEPS]: Go forward again."""
        self._explorer.redo(_number(steps))
        return self._position()

    def do_goto(self, step: str) -> Lines:
        """goto STEP: Go to a step of this run. The start is 0."""
        self._explorer.go_to(_number(step))
        return self._position()

    def do_branch(self, number: str | None = None) -> Lines:
        """branch [NUMBER]: Go to the end of a branch, or list the branches."""
        if number is None:
            return printing.branches(self._explorer.branches())
        self._explorer.switch_to(_number(number))
        return self._position(since=-1)

    # Looking

    def do_show(self, worker: str | None = None) -> Lines:
        """show [WORKER]: Show what each worker holds and knows. A * marks what is new."""
        view, chosen = self._explorer.view(), self._workers(worker)
        shown = [each for each in view["workers"] if each["worker"] in chosen]
        yield from (line for each in shown for line in printing.worker(each))
        yield from view["notes"]

    def do_why(self, worker: str | None = None) -> Lines:
        """why [WORKER]: Say what each waiting notification waits for."""
        chosen = self._workers(worker)
        waiting = [each for each in self._explorer.why_not() if each["worker"] in chosen]
        lines = (line for each in waiting for line in printing.waiting(each))
        return _or_else(lines, "No notification is waiting.")

    def do_rule(self) -> Lines:
        """rule: Show the rule that fired in the last step, with its values."""
        rule = self._explorer.view()["rule"]
        return _or_else(printing.rule(rule) if rule else (), "No rule fired in this step.")

    def do_changes(self) -> Lines:
        """changes: Show what the last step changed."""
        return _or_else(printing.changes(self._explorer.view()["changes"]), "Nothing changed.")

    def do_diff(self) -> Lines:
        """diff: Show where the runtime differs from the model."""
        return _or_else(printing.differences(self._explorer.view()), "No difference is seen here.")

    def do_outputs(self) -> Lines:
        """outputs: Show what has been staged, committed and published."""
        return _or_else(printing.outputs(self._explorer.view()), "There is no output to show.")

    def do_durable(self) -> Lines:
        """durable: Show the state of checkpoints, and what a crash would go back to."""
        return printing.checkpoints(self._explorer.view())

    def do_history(self) -> Lines:
        """history: List this run's steps, and which step sent what each received."""
        rows = printing.history(self._explorer.timeline(), self._explorer.step)
        return _or_else(rows, "No step has been taken.")

    def do_save(self, file: str) -> Lines:
        """save FILE: Write the run up to this step, for `pointstamp replay` and `explore`."""
        self._explorer.save(os.path.expanduser(file))  # noqa: PTH111 - it never raises
        yield f"Saved {counted(self._explorer.step, 'step')} in {file}."

    def do_export(self, file: str) -> Lines:
        """export FILE: Write an HTML file that replays this run with no server."""
        self._explorer.export(os.path.expanduser(file))  # noqa: PTH111
        yield f"Exported the run to {file}."

    def do_help(self) -> Lines:
        """help: List the commands."""
        usages = [_usage(command) for command in self._commands.values()]
        return printing.named([{"name": name, "description": text} for name, text in usages])

    def do_quit(self) -> Lines:
        """quit: Leave."""
        self.is_over = True
        return iter(())

    def _workers(self, typed: str | None) -> Sequence[int]:
        workers = range(self._explorer.about()["workers"])
        if typed is not None and _number(typed) not in workers:
            raise InputError(f"there is no worker {typed}; the first is 0, of {len(workers)}")
        return workers if typed is None else [_number(typed)]

    def _action(self, typed: str) -> str:
        ids = [action["id"] for action in self._explorer.actions()]
        # A stage's name may hold a #, so a comment begins at the last one that leaves an action.
        readings = _readings(typed)
        typed = next((each for each in readings[::-1] if _fitting(each, ids)), readings[0])
        if typed.isdecimal() and ids:
            if not 1 <= _number(typed) <= len(ids):
                raise InputError(f"the actions are numbered from 1 to {len(ids)}")
            return ids[_number(typed) - 1]
        fitting = _fitting(typed, ids)
        if typed in ids or len(fitting) == 1:
            return typed if typed in ids else fitting[0]
        if fitting:
            raise InputError(f"{typed!r} could be any of: {', '.join(fitting)}")
        word = typed.split()[0].casefold()
        for command in difflib.get_close_matches(word, self._commands, 1, cutoff=0.75):
            if command != word:
                raise InputError(f"{typed!r:.80} is no command or action; did you mean {command}?")
        return typed

    def _stepping(self, act: Callable[[], object]) -> Lines:
        start = self._explorer.step
        act()
        return self._steps_since(start)

    def _steps_since(self, start: int) -> Lines:
        rows = self._explorer.timeline()[start : self._explorer.step]
        if len(rows) > _STEPS_SHOWN:
            yield f"The last {_STEPS_SHOWN} of {len(rows):,} steps:"
        yield from map(printing.step, rows[-_STEPS_SHOWN:])
        yield from printing.remarks(self._explorer.view(), start)

    def _position(self, since: int | None = None) -> Lines:
        view = self._explorer.view()
        yield from printing.position(view)
        yield from printing.remarks(view, view["step"] - 1 if since is None else since)


def _usage(command: Callable[..., object]) -> tuple[str, str]:
    usage, _, meaning = (command.__doc__ or "").partition(": ")
    return usage, meaning


def _readings(text: str) -> list[str]:
    """The text up to each place where a comment may begin, and then all of it."""
    return [*(text[: mark.start()] for mark in _COMMENT.finditer(text)), text]


def _fitting(typed: str, ids: list[str]) -> list[str]:
    start = " ".join(typed.split()).casefold()
    return [each for each in ids if " ".join(each.split()).casefold().startswith(start)]


def _words(text: str) -> list[str]:
    for reading in _readings(text):
        try:
            return shlex.split(reading)
        except ValueError as error:  # The # may stand between quotes.
            problem = str(error).lower()
    raise InputError(f"{text!r:.80} cannot be read: {problem}")


def _number(word: str) -> int:
    try:
        return int(word)
    except ValueError:
        raise InputError(f"{word!r:.40} is not a whole number") from None


def _seconds(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        raise InputError(f"{word!r:.40} is not a number of seconds") from None


def _or_else(lines: Iterable[str], otherwise: str) -> Lines:
    return iter(list(lines) or [otherwise])
