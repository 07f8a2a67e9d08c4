"""Turns mathematics into MathML at build time, so that pages need no script and no network."""

import re
import shutil
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from docutils import nodes
from docutils.utils.math import MathError
from docutils.utils.math.latex2mathml import tex2mathml
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata
from sphinx.writers.html5 import HTML5Translator

logger = logging.getLogger(__name__)

# Common mathematics fonts have no glyph for the character that docutils gives to \setminus.
_WIDELY_DRAWN = str.maketrans("\N{REVERSE SOLIDUS OPERATOR}", "\N{SET MINUS}")
_SPELLED_OUT = re.compile("(?:<mi>[_\N{PLANCK CONSTANT}\U0001d400-\U0001d7ff]</mi>){2,}")
_PRIME = "<mo>'</mo>", '<mo lspace="0" rspace="0" class="prime">\N{PRIME}</mo>'
_FULL_STOP = "<mo>.</mo>", '<mo lspace="0" rspace="0">.</mo>'
_FUNCTION = re.compile(r"<mo\b[^>]*>(max|min)</mo>")
_FONT = "STIXTwoMath-Regular.ttf"


@cache
def to_mathml(latex: str, as_block: bool = False) -> str:
    mathml = re.sub(r">\s*\n\s*<", "><", tex2mathml(latex, as_block=as_block))
    # docutils makes each letter of a word a symbol, and a browser would space them so.
    mathml = _SPELLED_OUT.sub(lambda word: word[0].replace("</mi><mi>", ""), mathml)
    mathml = _FUNCTION.sub(r"<mi>\1</mi>", mathml)
    return mathml.replace(*_PRIME).replace(*_FULL_STOP).translate(_WIDELY_DRAWN)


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
