"""One explorer, shared by all the tabs that show it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pointstamp import InputError
from pointstamp_checker.explorer.stepping import Explorer
from pointstamp_checker.explorer.views import StepView

_NOTHING = type(None)
_SECONDS_TO_FINISH = 3
"""The page can do nothing else meanwhile."""

_COMMANDS: dict[str, tuple[Callable[..., object], tuple[type, ...]]] = {
    "take": (Explorer.take, (str,)),
    "undo": (Explorer.undo, (_NOTHING,)),
    "redo": (Explorer.redo, (_NOTHING,)),
    "goTo": (Explorer.go_to, (int,)),
    "switchTo": (Explorer.switch_to, (int,)),
    "play": (Explorer.play, (_NOTHING,)),
    "finish": (partial(Explorer.finish, seconds=_SECONDS_TO_FINISH), (_NOTHING,)),
    "recover": (Explorer.recover, (_NOTHING,)),
    "seek": (Explorer.seek, (str,)),
    "setMutant": (Explorer.set_mutant, (str, _NOTHING)),
}
"""All that a request can change, each with the types that its argument may have."""


class StaleError(InputError):
    """The tab that asks has not seen the latest change."""


class Session:
    """A tab says which `version` it shows. It may change the session only if that is the latest."""

    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        self.version = 0

    def state(self, known: list[StepView] | None = None) -> dict[str, Any]:
        """Of the timeline, only what follows the part that it shares with the `known` one."""
        explorer = self._explorer
        timeline, about = explorer.timeline(), explorer.about()
        pairs = list(zip(known or [], timeline, strict=False))
        kept = next((n for n, (old, new) in enumerate(pairs) if old is not new), len(pairs))
        return {
            "version": self.version,
            "view": explorer.view(),
            "kept": kept,
            "timeline": timeline[kept:],
            "branches": explorer.branches(),
            "mutant": about["mutant"],
            "setting": about["setting"],
        }

    def run(self, command: object, argument: object) -> dict[str, Any]:
        """Returns the new `state`, with the command's result."""
        if not isinstance(command, str) or command not in _COMMANDS:
            raise InputError(f"there is no command {command!r:.40}")
        method, types = _COMMANDS[command]
        if type(argument) not in types:
            raise InputError(f"{command} cannot be given {argument!r:.40}")
        arguments = [] if types == (_NOTHING,) else [argument]
        known = self._explorer.timeline()
        try:
            result = method(self._explorer, *arguments)
        finally:
            self.version += 1
        return {**self.state(known), "result": result}

    def expect(self, version: object) -> None:
        if version != self.version:
            raise StaleError(
                "another tab has moved this run on, so that was not done; "
                "this tab now shows where the run is"
            )
