"""Maps, as SVG that needs no script and no network."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from pointstamp import InputError
from pointstamp.warp.display.colours import PLAIN, Colouring, colouring
from pointstamp.warp.display.shapes import Shapes, column_at, shapes_of
from pointstamp.warp.display.values import markup_of, text_of
from pointstamp.warp.exports import replacing
from pointstamp.warp.geo.mercator import MAX_LATITUDE, Floats
from pointstamp.warp.python_values import python_rows

MAX_ROWS = 100_000
_WIDTH, _HEIGHT, _MARGIN, _LEGEND_WIDTH = 760, 640, 36, 200
_LEAST_SPAN = 1e-3
_METRES_PER_DEGREE = 111_320
_TIP_FIELDS = 8


@dataclass(frozen=True)
class Map:
    """Made by `Result.map`. A notebook shows it."""

    svg: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to a file whose name ends in ``.html`` or ``.svg``."""
        page = f'<!doctype html>\n<meta charset="utf-8">\n<title>Map</title>\n{self.svg}'
        text = self.svg if check_map_path(path).suffix.lower() == ".svg" else page
        with replacing(Path(path)) as file:
            file.write(text.encode())

    def _repr_html_(self) -> str:
        return f'<div class="tex2jax_ignore mathjax_ignore">{self.svg}</div>'


def check_map_path(path: str | os.PathLike[str]) -> Path:
    if Path(path).suffix.lower() not in (".html", ".svg"):
        raise InputError(f"a map is saved as .html or .svg, which {path} is not")
    return Path(path)


def check_map_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"a map may have {MAX_ROWS:,} rows; aggregate, sample or limit them first")


def draw(table: pa.Table, color: str | None, geometry: str | None) -> Map:
    check_map_size(len(table))
    shapes = shapes_of(table, geometry)
    colours = colouring(column_at(table, color)) if color else Colouring([PLAIN] * len(table), [])
    is_drawn = ~(shapely.is_missing(shapes) | shapely.is_empty(shapes))
    notes = [f"{is_drawn.sum():,} rows"]
    if not is_drawn.all():
        notes.append(f"{(~is_drawn).sum():,} without a place")
    width = _WIDTH + _LEGEND_WIDTH
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {_HEIGHT}" width="{width}" '
        'style="max-width:100%" font-family="sans-serif" font-size="12" fill="#222">',
        f'<rect width="{width}" height="{_HEIGHT}" fill="#fff"/>',
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="#f5f5f1"/>',
        *(_features(table, shapes, is_drawn, colours) if is_drawn.any() else ()),
        *_legend(color, colours, notes),
        "</svg>\n",
    ]
    return Map("\n".join(parts))


class _View:
    """A Mercator projection that fits some places on the page."""

    def __init__(self, places: Floats) -> None:
        self._wraps = bool(np.ptp(places[:, 0] % 360) < min(np.ptp(places[:, 0]) - 1, 180))
        flat = self._flattened(places)
        self._centre = (flat.min(axis=0) + flat.max(axis=0)) / 2
        room = np.array([_WIDTH, _HEIGHT]) - 2 * _MARGIN
        self._scale = float(min(room / np.maximum(np.ptp(flat, axis=0), _LEAST_SPAN)))

    def pixels(self, places: Floats) -> Floats:
        from_centre = (self._flattened(places) - self._centre) * self._scale
        pixels: Floats = from_centre * [1, -1] + [_WIDTH / 2, _HEIGHT / 2]
        return pixels

    def scale_bar(self) -> str:
        """With the place at the centre, since there is no base map."""
        lat = math.degrees(math.atan(math.sinh(math.radians(self._centre[1]))))
        lon = (self._centre[0] + 180) % 360 - 180
        metres_per_pixel = _METRES_PER_DEGREE * math.cos(math.radians(lat)) / self._scale
        most = 150 * metres_per_pixel
        power = 10 ** math.floor(math.log10(most))
        metres = max(each * power for each in (1, 2, 5) if each * power <= most)
        length = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
        pixels, y = metres / metres_per_pixel, _HEIGHT - 12
        return (
            f'<path d="M12 {y - 6}v6h{pixels:.1f}v-6" fill="none" stroke="#222"/>'
            f'<text x="{pixels + 18:.0f}" y="{y}">{length}</text>'
            f'<text x="{_WIDTH - 12}" y="{y}" text-anchor="end">centre {lat:.4f}, {lon:.4f}</text>'
        )

    def _flattened(self, places: Floats) -> Floats:
        lons = places[:, 0] % 360 if self._wraps else places[:, 0]
        lats = np.radians(np.clip(places[:, 1], -MAX_LATITUDE, MAX_LATITUDE))
        return np.column_stack([lons, np.degrees(np.arcsinh(np.tan(lats)))])


def _features(table: pa.Table, shapes: Shapes, is_drawn: Any, colours: Colouring) -> Iterator[str]:
    view = _View(shapely.get_coordinates(shapes))
    on_page = shapely.transform(shapes, view.pixels)
    radius = 4 if len(table) < 2000 else 2
    tips = _tips(table)
    # Areas go first, and points last, so that none hides a smaller one.
    rows = np.flatnonzero(is_drawn)
    yield '<g fill-rule="evenodd" stroke-linecap="round" stroke-linejoin="round">'
    for row in rows[np.argsort(-shapely.get_dimensions(shapes[rows]), kind="stable")]:
        marks = "".join(_marks(on_page[row], radius))
        colour = colours.of_row[row]
        yield f'<g fill="{colour}" stroke="{colour}"><title>{tips[row]}</title>{marks}</g>'
    yield "</g>"
    yield view.scale_bar()


def _marks(shape: Any, radius: int) -> Iterator[str]:
    if shape.is_empty:
        return
    if isinstance(shape, shapely.Point):
        yield f'<circle cx="{shape.x:.1f}" cy="{shape.y:.1f}" r="{radius}" stroke="none"/>'
    elif isinstance(shape, shapely.LineString):
        yield f'<path d="{_line(shape)}" fill="none" stroke-width="3"/>'
    elif isinstance(shape, shapely.Polygon):
        rings = "".join(f"{_line(ring)}Z" for ring in (shape.exterior, *shape.interiors))
        yield f'<path d="{rings}" fill-opacity="0.6"/>'
    else:
        for part in shape.geoms:
            yield from _marks(part, radius)


def _line(line: Any) -> str:
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in shapely.get_coordinates(line).tolist())


def _tips(table: pa.Table) -> list[str]:
    """What the pointer shows."""
    plain = [
        each.name
        for each in table.schema
        if not (pa.types.is_nested(each.type) or pa.types.is_binary(each.type))
    ]
    if not plain:
        return [""] * len(table)
    return [
        "\n".join(markup_of(f"{name}: {text_of(value)}", 100) for name, value in row.items())
        for row in python_rows(table.select(plain[:_TIP_FIELDS]))
    ]


def _legend(title: str | None, colours: Colouring, notes: list[str]) -> Iterator[str]:
    x, y = _WIDTH + 16, 28
    if title:
        yield f'<text x="{x}" y="{y}" font-weight="bold">{markup_of(title, 24)}</text>'
    for colour, label in colours.legend:
        y += 22
        yield f'<rect x="{x}" y="{y - 12}" width="16" height="16" fill="{colour}"/>'
        yield f'<text x="{x + 24}" y="{y}">{markup_of(label, 24)}</text>'
    for number, note in enumerate(notes, 2):
        yield f'<text x="{x}" y="{y + 18 * number}" fill="#666">{note}</text>'
