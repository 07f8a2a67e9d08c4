"""A directive that embeds a replay of an explored run, which is made at each build."""

import io
from contextlib import redirect_stdout
from html import escape
from pathlib import Path
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from generated import GeneratingDirective, box, html
from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri
from sphinx.util.typing import ExtensionMetadata

import pointstamp
import pointstamp_checker
from pointstamp_checker.explorer.page.export import replay_html
from pointstamp_checker.explorer.terminal import run_script

_FOLDER = "_replays"


class ShowReplay(GeneratingDirective):
    """Its arguments are a name and a flow. Its content is a script for ``explore --terminal``."""

    required_arguments = 2
    has_content = True
    option_spec: ClassVar[dict[str, Any]] = {"mutant": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        self.depends_on(pointstamp, pointstamp_checker)
        for asset in Path(pointstamp_checker.__path__[0]).glob("**/assets/*"):
            self.env.note_dependency(str(asset))
        name, flow = self.arguments
        try:
            explorer = pointstamp_checker.Explorer(flow, **self.options)
            with redirect_stdout(io.StringIO()):
                run_script(explorer, io.BytesIO("\n".join(self.content).encode()))
        except pointstamp.InputError as error:
            raise self.error(str(error)) from None
        path = f"{_FOLDER}/{name}.html"
        self.env.metadata[self.env.docname].setdefault(_FOLDER, {})[path] = replay_html(explorer)
        url = escape(relative_uri(f"{self.env.docname}.html", path))
        frame = f'<iframe src="{url}" title="A replay of {escape(flow)}" loading="lazy"></iframe>'
        return [box("replay", html(f'{frame}<a href="{url}">Open it in the whole window</a>'))]


def write_replays(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.format == "html":
        for data in app.env.metadata.values():
            for path, page in data.get(_FOLDER, {}).items():
                Path(app.outdir, _FOLDER).mkdir(exist_ok=True)
                Path(app.outdir, path).write_text(page, encoding="utf-8")


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("replay", ShowReplay)
    app.connect("build-finished", write_replays)
    return {"parallel_read_safe": True}
