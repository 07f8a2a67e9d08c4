"""A run as one HTML file, which replays it with no server."""

from html import escape
from typing import TYPE_CHECKING, Any

from pointstamp_checker.explorer.page.formulas import formulas_of
from pointstamp_checker.pages.document import page_of
from pointstamp_checker.pictures.outline import outline_of

if TYPE_CHECKING:
    from pointstamp_checker.explorer.stepping import Explorer

MOST_STEPS = 2_000

_STEPS_IN_A_NOTEBOOK = 100


def constants(explorer: "Explorer") -> dict[str, Any]:
    """What a page needs, and no step changes."""
    plan = explorer.plan
    return {
        "about": explorer.about(),
        "outline": outline_of(plan) if plan else {"stages": [], "edges": []},
        "formulas": {name: formulas_of(rule) for name, rule in explorer.rules.items()},
    }


def replay_html(explorer: "Explorer", most_steps: int = MOST_STEPS, report: str = "") -> str:
    """It opens at the current step. Of a longer run, it holds the steps that lead up to that.

    :param report: what a check said of the run.
    """
    first = max(explorer.step - most_steps, 0)
    last = min(first + most_steps, explorer.steps)
    table = _Table()
    replay = {
        "first": first,
        "opens_at": explorer.step,
        "views": [table.add(explorer.view(step)) for step in range(first, last + 1)],
        "table": table.entries,
        "timeline": explorer.timeline()[:last],
    }
    data = {**constants(explorer), "replay": replay, "report": report}
    return page_of(__package__).html(data, is_served=False)


def notebook_html(explorer: "Explorer") -> str:
    """The replay in a frame, which keeps it and the notebook out of each other's reach."""
    page = escape(replay_html(explorer, _STEPS_IN_A_NOTEBOOK))
    return (
        '<iframe title="The run so far" sandbox="allow-scripts" width="100%" height="680" '
        f'style="border: 1px solid #8884; border-radius: 6px" srcdoc="{page}"></iframe>'
    )


class _Table:
    """Holds each distinct value once, since one step's view is much like the last one's.

    A list is held as its members' places. A dictionary is held as the places of two lists, its
    keys and its values.
    """

    def __init__(self) -> None:
        self.entries: list[object] = []
        self._places: dict[object, int] = {}

    def add(self, value: object) -> int:
        """Returns its place."""
        entry, key = value, (type(value), value)
        if isinstance(value, dict):
            keys, values = self.add(list(value)), self.add(list(value.values()))
            entry, key = {"k": keys, "v": values}, (dict, (keys, values))
        elif isinstance(value, list):
            entry = tuple(map(self.add, value))
            key = list, entry
        if key not in self._places:
            self._places[key] = len(self.entries)
            self.entries.append(entry)
        return self._places[key]
