"""What the directives that generate content have in common."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from types import ModuleType

from docutils import nodes
from sphinx.util.docutils import SphinxDirective


class GeneratingDirective(SphinxDirective):
    def depends_on(self, *packages: ModuleType) -> None:
        """Build this page again when the source of a package, or of an extension, changes."""
        for folder in [Path(__file__).parent, *(Path(p.__path__[0]) for p in packages)]:
            for source in folder.rglob("*.py"):
                self.env.note_dependency(str(source))


def formula(latex: str) -> nodes.math:
    return nodes.math(latex, latex)


def code(text: str) -> nodes.literal:
    return nodes.literal(text, text)


def box(css_class: str, *children: nodes.Node) -> nodes.container:
    return nodes.container("", *children, classes=[css_class])


def line(*parts: str | nodes.Node) -> nodes.paragraph:
    """A paragraph in which strings are plain text, never markup."""
    return nodes.paragraph("", "", *(nodes.Text(p) if isinstance(p, str) else p for p in parts))


def table(headings: Sequence[str], rows: Iterable[Sequence[str | nodes.Node]]) -> nodes.table:
    def row(cells: Sequence[str | nodes.Node]) -> nodes.row:
        return nodes.row("", *(nodes.entry("", line(cell)) for cell in cells))

    columns = [nodes.colspec(colwidth=1) for _ in headings]
    head, body = nodes.thead("", row(headings)), nodes.tbody("", *map(row, rows))
    group = nodes.tgroup("", *columns, head, body, cols=len(headings))
    return nodes.table("", group, classes=["colwidths-auto", "generated"])
