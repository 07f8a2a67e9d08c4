"""The first rows of a table, for a terminal and for a notebook."""

import pyarrow as pa
from rich.cells import cell_len

from pointstamp.warp.display.values import markup_of, text_of
from pointstamp.warp.python_values import python_rows

_SHOWN_ROWS = 40


def as_text(table: pa.Table) -> str:
    """
    >>> print(as_text(pa.table({"road": ["Elm", "Lake Shore"], "n": [7, 120]})))
    road          n
    Elm           7
    Lake Shore  120
    (2 rows)
    """
    rows = python_rows(table.slice(0, _SHOWN_ROWS))
    columns = []
    for field in table.schema:
        cells = [text_of(field.name), *(text_of(row[field.name]) for row in rows)]
        width = max(map(cell_len, cells))
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        pairs = (
            zip(gaps, cells, strict=True) if _is_number(field) else zip(cells, gaps, strict=True)
        )
        columns.append(["".join(pair) for pair in pairs])
    lines = ["  ".join(line).rstrip() for line in zip(*columns, strict=True)]
    return "\n".join([*lines, f"({_size(table)})"])


def as_html(table: pa.Table, footnote: str) -> str:
    heads = "".join(
        f'<th title="{markup_of(field.type, 200)}">{markup_of(field.name)}</th>'
        for field in table.schema
    )
    lines = (
        "<tr>" + "".join(f"<td>{markup_of(value, 200)}</td>" for value in row.values()) + "</tr>"
        for row in python_rows(table.slice(0, _SHOWN_ROWS))
    )
    # The classes keep a notebook from reading text between dollar signs as mathematics.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table><thead><tr>{heads}</tr></thead><tbody>{''.join(lines)}</tbody></table>"
        f"<small>{_size(table)}; {markup_of(footnote, 200)}</small></div>"
    )


def _size(table: pa.Table) -> str:
    if len(table) > _SHOWN_ROWS:
        return f"{_SHOWN_ROWS} of {len(table):,} rows"
    return "1 row" if len(table) == 1 else f"{len(table)} rows"


def _is_number(field: pa.Field) -> bool:
    return bool(pa.types.is_integer(field.type) or pa.types.is_floating(field.type))
