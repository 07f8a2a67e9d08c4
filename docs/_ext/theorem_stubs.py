"""Gives each theorem a page, and links its name to that page wherever the specification has it."""

from pathlib import Path

from catalogue import catalogue
from docutils import nodes
from generated import link
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

_FOLDER = "spec/theorems"


def write_stubs(app: Sphinx) -> None:
    """Sphinx needs a file for each page. One that is up to date is left alone."""
    names = list(catalogue(app.config.theorems).theorems)
    contents = "\n".join(["```{toctree}", ":hidden:", "", *names, "```"])
    stubs = {f"{n}.md": f"(theorem-{n})=\n# {n}\n\n```{{theorem}} {n}\n```\n" for n in names}
    stubs["index.md"] = f"# Theorems\n\n```{{theorems}}\n```\n\n{contents}\n"
    stubs[".gitignore"] = "*\n"
    folder = Path(app.srcdir, _FOLDER)
    folder.mkdir(parents=True, exist_ok=True)
    for stale in {each.name for each in folder.glob("*.md")} - stubs.keys():
        (folder / stale).unlink()
    for name, text in stubs.items():
        if not (folder / name).exists() or (folder / name).read_text() != text:
            (folder / name).write_text(text)


def link_names(app: Sphinx, page: nodes.document) -> None:
    """Only in running text. A table may hold a property of the same name."""
    if app.env.docname.startswith("spec/"):
        theorems = catalogue(app.config.theorems).theorems
        for literal in list(page.findall(nodes.literal)):
            name = literal.astext()
            if name in theorems and not isinstance(literal.parent.parent, nodes.entry):
                literal.replace_self(link(f"theorem-{name}", name))


def setup(app: Sphinx) -> ExtensionMetadata:
    app.setup_extension("catalogue")
    app.connect("builder-inited", write_stubs)
    app.connect("doctree-read", link_names)
    return {"parallel_read_safe": True}
