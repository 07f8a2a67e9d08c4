"""How an index is declared, and what its field is made of."""

import re
from dataclasses import dataclass

from pointstamp import InputError

KINDS = ("text", "tag", "range", "location", "area")


@dataclass(frozen=True)
class Index:
    field: str
    kind: str
    columns: tuple[str, ...] = ()
    """What a virtual field is made of."""
    radius: float | str | None = None
    """Metres round each point of an area, or the column that holds them."""
    width: float | str | None = None
    """The same, for a strip round a path."""

    @staticmethod
    def parse(text: str) -> "Index":
        """Reads FIELD=KIND[:COLUMNS], where a radius or a width may follow the columns."""
        found = re.fullmatch(r"([^=]+)=([^:]+)(?::(.+))?", text)
        if not found:
            raise InputError(
                f"the index {text!r} is not FIELD=KIND[:COLUMNS], like speed=range or "
                "loc=location:lat,lon"
            )
        field, kind = found[1].strip(), found[2].strip()
        if kind not in KINDS:
            raise InputError(f"the index {text!r} has no known kind: use {', '.join(KINDS)}")
        columns, sizes = [], {}
        for item in found[3].split(",") if found[3] else ():
            name, equals, size = (part.strip() for part in item.partition("="))
            if equals and name in ("radius", "width"):
                sizes[name] = _size(size)
            else:
                columns.append(item.strip())
        if len(sizes) > (kind == "area"):
            raise InputError(f"the index {text!r}: only an area has a radius, or else a width")
        return Index(field, kind, tuple(columns), **sizes)

    @property
    def size(self) -> float | str | None:
        return self.width if self.radius is None else self.radius

    def __str__(self) -> str:
        sizes = {"radius": self.radius, "width": self.width}
        items = [*self.columns, *(f"{k}={v}" for k, v in sizes.items() if v is not None)]
        return f"{self.field}={self.kind}" + (f":{','.join(items)}" if items else "")


def _size(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
