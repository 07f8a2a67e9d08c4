"""Links into the source. Each file that a page links to is shown whole, so it reads offline."""

import inspect
from collections.abc import Iterator
from html import escape
from pathlib import Path
from types import CodeType
from typing import Any

from docutils import nodes
from generated import GeneratingDirective, code
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

_LINKED = "sources-linked"


def source_link(
    directive: GeneratingDirective, function: CodeType, text: str = ""
) -> nodes.Element:
    path = Path(function.co_filename)
    directive.note(_LINKED, str(path))
    root = "../" * directive.env.docname.count("/")
    address = f"{root}{_page_of(path)}.html#line-{function.co_firstlineno}"
    return nodes.reference(
        "", "", code(text or function.co_qualname), refuri=address, internal=True
    )


def source_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    linked = {Path(path) for data in app.env.metadata.values() for path in data.get(_LINKED, ())}
    for path in sorted(linked):
        formatter = HtmlFormatter(linespans="line", linenos="inline", cssclass="highlight source")
        listing = highlight(path.read_text(encoding="utf-8"), PythonLexer(), formatter)
        title = escape(".".join(_module_of(path)))
        yield _page_of(path), {"title": title, "body": f"<h1>{title}</h1>{listing}"}, "page.html"


def _module_of(path: Path) -> list[str]:
    packages = [folder.name for folder in path.parents if (folder / "__init__.py").exists()]
    return [*reversed(packages), inspect.getmodulename(path) or path.stem]


def _page_of(path: Path) -> str:
    return "/".join(["source", *_module_of(path)])


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("html-collect-pages", source_pages)
    return {"parallel_read_safe": True}
