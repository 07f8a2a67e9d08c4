"""Writing SVG. All text is escaped, since names and records are the user's."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple, NewType
from unicodedata import east_asian_width
from xml.sax.saxutils import escape, quoteattr

Markup = NewType("Markup", str)

_CHARACTER_WIDTH = 7.3
_MARGIN = 6
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

# A page may set the four --picture colours. Each class below only chooses among them.
_STYLE = """
.picture { font: 12px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
.picture text { fill: currentColor; dominant-baseline: central; white-space: pre; }
.picture .centred { text-anchor: middle; }
.picture .small { font-size: 10.5px; }
.picture .strong { font-weight: bold; }
.picture .faint { opacity: 0.68; }
.picture .accent { color: var(--picture-accent, #2a6fdb); }
.picture .warm { color: var(--picture-warm, #b8690a); }
.picture .alarm { color: var(--picture-alarm, #d1374a); }
.picture .line { fill: none; stroke: currentColor; stroke-width: 1.3; }
.picture .thin { stroke-width: 1; opacity: 0.35; }
.picture .dashed .line { stroke-dasharray: 4 3; }
.picture .solid { fill: currentColor; }
.picture .hollow { fill: var(--picture-paper, Canvas); stroke: currentColor; stroke-width: 1.3; }
.picture .wash { fill: currentColor; fill-opacity: 0.07; }
.picture .haloed { paint-order: stroke; stroke: var(--picture-paper, Canvas); stroke-width: 3; }
"""


class Point(NamedTuple):
    x: float
    y: float

    def moved(self, right: float, down: float) -> "Point":
        return Point(self.x + right, self.y + down)

    def __str__(self) -> str:
        return f"{self.x:.1f},{self.y:.1f}"


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def at(self, across: float, down: float) -> Point:
        """The point at these fractions of the width and the height."""
        return Point(self.left + across * self.width, self.top + down * self.height)

    def moved(self, right: float, down: float) -> "Box":
        return self._replace(left=self.left + right, top=self.top + down)


def element(tag: str, look: str, *children: Markup, **attributes: str | float) -> Markup:
    """`look` is its classes. An underscore in an attribute's name stands for a hyphen."""
    values = {"class": look, **attributes} if look else attributes
    written = "".join(
        f" {name.replace('_', '-')}={quoteattr(_written(value))}" for name, value in values.items()
    )
    return Markup(f"<{tag}{written}>{''.join(children)}</{tag}>")


def picture(title: str, width: float, height: float, parts: Iterable[Markup]) -> Markup:
    width, height = width + 2 * _MARGIN, height + 2 * _MARGIN
    return element(
        "svg",
        "picture",
        element("style", "", Markup(_STYLE)),
        *parts,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"{-_MARGIN} {-_MARGIN} {width:.1f} {height:.1f}",
        width=width,
        height=height,
        role="group",
        aria_label=title,
    )


def text(content: str, at: Point, look: str = "") -> Markup:
    return element("text", look, Markup(escape(_written(content))), x=at.x, y=at.y)


def text_width(content: str) -> float:
    return _CHARACTER_WIDTH * sum(2 if east_asian_width(each) in "WF" else 1 for each in content)


def shortened(content: str, most: int) -> str:
    return content if len(content) <= most else content[: most - 1] + "…"


def tooltip(content: str) -> Markup:
    return element("title", "", Markup(escape(_written(content))))


def rectangle(box: Box, look: str, radius: float = 5) -> Markup:
    return element(
        "rect", look, x=box.left, y=box.top, width=box.width, height=box.height, rx=radius
    )


def dot(at: Point, look: str, radius: float = 4) -> Markup:
    return element("circle", look, cx=at.x, cy=at.y, r=radius)


def path(commands: str, look: str = "") -> Markup:
    return element("path", f"line {look}".strip(), d=commands)


def arrowhead(tip: Point, coming_from: Point) -> Markup:
    angle = math.atan2(coming_from.y - tip.y, coming_from.x - tip.x)
    barbs = (tip.moved(8 * math.cos(angle + by), 8 * math.sin(angle + by)) for by in (-0.4, 0.4))
    return element("polygon", "solid", points=" ".join(map(str, (tip, *barbs))))


def _written(value: str | float) -> str:
    return _NOT_IN_XML.sub("\ufffd", value) if isinstance(value, str) else f"{round(value, 1):g}"
