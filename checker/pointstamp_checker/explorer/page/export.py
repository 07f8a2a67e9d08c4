"""A run as one HTML file, which replays it with no server."""

from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pointstamp import InputError
from pointstamp_checker.explorer import saving
from pointstamp_checker.explorer.page.formulas import formulas_of
from pointstamp_checker.pages.document import page_of
from pointstamp_checker.pictures.outline import outline_of

if TYPE_CHECKING:
    from pointstamp_checker.explorer.stepping import Explorer

MOST_VALUES = 5_000_000
FEW_VALUES = 200_000
"""For a replay that nobody has asked for, and that nobody should wait for."""


def constants(explorer: "Explorer") -> dict[str, Any]:
    """What a page needs, and no step changes."""
    plan = explorer.plan
    return {
        "about": explorer.about(),
        "outline": outline_of(plan) if plan else {"stages": [], "edges": []},
        "formulas": {name: formulas_of(rule) for name, rule in explorer.rules.items()},
    }


def replay_html(
    explorer: "Explorer",
    most_values: int = MOST_VALUES,
    report: str = "",
    other: "Explorer | None" = None,
) -> str:
    """It opens at the current step.

    :param most_values: bounds the work. The steps that lead up to this one are the first to get in.
    :param report: what a check said of the run.
    :param other: a run with another output, to which the reader can turn.
    """
    data = {**_recording(explorer, most_values), "report": report}
    if other is not None:
        data["other"] = _recording(other, most_values)
    return page_of(__package__).html(data, is_served=False)


def _recording(explorer: "Explorer", most_values: int) -> dict[str, Any]:
    table, views = _Table(), {}
    for step in [*range(explorer.step, -1, -1), *range(explorer.step + 1, explorer.steps + 1)]:
        views[step] = table.add(explorer.view(step))
        if table.values_added > most_values:
            break
    replay = {
        "first": min(views),
        "opens_at": explorer.step,
        "views": [views[step] for step in sorted(views)],
        "table": table.entries,
        "timeline": explorer.timeline()[: max(views)],
    }
    return {**constants(explorer), "replay": replay}


def write(path: Path, explorer: "Explorer") -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} must end in .html, so that a browser opens it")
    saving.write_replay(path, replay_html(explorer))


def notebook_html(explorer: "Explorer") -> str:
    """The replay in a frame, which keeps it and the notebook out of each other's reach."""
    page = escape(replay_html(explorer, FEW_VALUES))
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
        self.values_added = 0
        self._places: dict[object, int] = {}

    def add(self, value: object) -> int:
        """Returns its place."""
        self.values_added += 1
        if isinstance(value, dict):
            places = self.add(list(value)), self.add(list(value.values()))
            return self._place((dict, places), {"keys": places[0], "values": places[1]})
        if isinstance(value, list):
            members = tuple(map(self.add, value))
            return self._place((list, members), members)
        return self._place((type(value), value), value)  # Python takes 1 and True for equal.

    def _place(self, key: object, entry: object) -> int:
        place = self._places.setdefault(key, len(self.entries))
        if place == len(self.entries):
            self.entries.append(entry)
        return place
