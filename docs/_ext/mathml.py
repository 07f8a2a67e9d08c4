"""Turns mathematics into MathML at build time, so that pages need no script and no network."""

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


def visit_math(writer: HTML5Translator, node: nodes.math | nodes.math_block) -> None:
    try:
        mathml = tex2mathml(node.astext(), as_block=isinstance(node, nodes.math_block))
    except MathError as error:
        logger.warning("cannot typeset %s: %s", node.astext(), error, location=node)
    else:
        writer.body.append(mathml.translate(_WIDELY_DRAWN))
    raise nodes.SkipNode


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_html_math_renderer("mathml", (visit_math, None), (visit_math, None))
    return {"parallel_read_safe": True}
