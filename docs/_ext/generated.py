"""What the directives that generate content have in common."""

from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from pathlib import Path
from types import ModuleType

from docutils import nodes
from sphinx import addnodes
from sphinx.util.docutils import SphinxDirective

Inline = str | nodes.Node
"""A string is plain text, never markup."""

_SOURCES = "folders-depended-on"


class GeneratingDirective(SphinxDirective):
    def depends_on(self, *packages: ModuleType) -> None:
        """Build this page again when the source of a package, or of an extension, changes."""
        for folder in [Path(__file__).parent, *(Path(p.__path__[0]) for p in packages)]:
            if str(folder) not in self.env.metadata[self.env.docname].get(_SOURCES, ()):
                self.note(_SOURCES, str(folder))
                for source in _sources_in(folder):
                    self.env.note_dependency(source)

    def note(self, key: str, value: str) -> None:
        """Sphinx keeps a page's metadata up to date in incremental and parallel builds."""
        self.env.metadata[self.env.docname].setdefault(key, []).append(value)

    def labelled(self, label: str, node: nodes.Element) -> nodes.Element:
        """Make the node what `link` leads to for this label."""
        node["ids"].append(label)
        node["names"].append(label)
        self.state.document.note_explicit_target(node)
        return node


def formula(latex: str) -> nodes.math:
    return nodes.math(latex, latex)


def code(text: str) -> nodes.literal:
    return nodes.literal(text, text)


def span(css_class: str, *parts: Inline) -> nodes.inline:
    return nodes.inline("", "", *map(_node, parts), classes=css_class.split())


def box(css_class: str, *children: nodes.Node) -> nodes.container:
    return nodes.container("", *children, classes=css_class.split())


def line(*parts: Inline) -> nodes.paragraph:
    return nodes.paragraph("", "", *map(_node, parts))


def link(label: str, text: str) -> nodes.Node:
    """A link to a label. The build fails if there is none of that name."""
    options = {"refdomain": "std", "reftype": "ref", "refexplicit": True, "refwarn": True}
    return addnodes.pending_xref("", span("", text), reftarget=label, **options)


def listed(parts: Iterable[Inline]) -> list[Inline]:
    return [each for part in parts for each in (", ", part)][1:]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def html(markup: str) -> nodes.raw:
    return nodes.raw("", markup, format="html")


def figure(svg: str) -> nodes.Node:
    return box("drawing", html(svg))


def folded(summary: str, *children: nodes.Node, is_open: bool = False) -> list[nodes.Node]:
    opening = f"<details{' open' * is_open}><summary>{escape(summary)}</summary>"
    return [html(opening), *children, html("</details>")]


def facts(rows: Iterable[tuple[str, Sequence[Inline]]]) -> nodes.Node:
    """Short lines, each with a label in the margin. An empty one is left out."""
    shown = (
        box("fact", box("margin", line(label)), line(*parts)) for label, parts in rows if parts
    )
    return box("facts", *shown)


def table(
    headings: Sequence[str], rows: Iterable[Sequence[Inline]], css_class: str = ""
) -> nodes.table:
    def row(cells: Sequence[Inline]) -> nodes.row:
        return nodes.row("", *(nodes.entry("", line(cell)) for cell in cells))

    columns = [nodes.colspec(colwidth=1) for _ in headings]
    head, body = nodes.thead("", row(headings)), nodes.tbody("", *map(row, rows))
    group = nodes.tgroup("", *columns, head, body, cols=len(headings))
    return nodes.table("", group, classes=["colwidths-auto", "generated", *css_class.split()])


@cache
def _sources_in(folder: Path) -> list[str]:
    return [str(source) for source in folder.rglob("*.py")]


def _node(part: Inline) -> nodes.Node:
    return nodes.Text(part) if isinstance(part, str) else part
