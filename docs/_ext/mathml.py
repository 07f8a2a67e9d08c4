"""Turns mathematics into MathML at build time, so that pages need no script and no network."""

import shutil
from importlib.metadata import distribution
from pathlib import Path

from docutils import nodes
from docutils.utils.math import MathError
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata
from sphinx.writers.html5 import HTML5Translator

from pointstamp_checker.typesetting.mathml import to_mathml

logger = logging.getLogger(__name__)

_FONT = "STIXTwoMath-Regular.ttf"


def visit_math(writer: HTML5Translator, node: nodes.math | nodes.math_block) -> None:
    try:
        writer.body.append(to_mathml(node.astext(), isinstance(node, nodes.math_block)))
    except MathError as error:
        logger.warning("cannot typeset %s: %s", node.astext(), error, location=node)
    raise nodes.SkipNode


def copy_font(app: Sphinx, error: Exception | None) -> None:
    """MathML needs a font with a table for mathematics, which a reader's system may lack."""
    if error is None and app.builder.format == "html":
        font = distribution("ziamath").locate_file(f"ziamath/fonts/{_FONT}")
        shutil.copyfile(str(font), Path(app.outdir, "_static", _FONT))


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_html_math_renderer("mathml", (visit_math, None), (visit_math, None))
    app.connect("build-finished", copy_font)
    return {"parallel_read_safe": True}
