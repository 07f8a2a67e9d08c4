"""LaTeX as MathML, which a browser draws with no script and no network."""

import re
from functools import cache

from docutils.utils.math.latex2mathml import tex2mathml

# Common mathematics fonts have no glyph for the character that docutils gives to \setminus.
_WIDELY_DRAWN = str.maketrans("\N{REVERSE SOLIDUS OPERATOR}", "\N{SET MINUS}")
_SPELLED_OUT = re.compile("(?:<mi>[_\N{PLANCK CONSTANT}\U0001d400-\U0001d7ff]</mi>){2,}")
_PRIME = "<mo>'</mo>", '<mo lspace="0" rspace="0" class="prime">\N{PRIME}</mo>'
_FULL_STOP = "<mo>.</mo>", '<mo lspace="0" rspace="0">.</mo>'
_FUNCTION = re.compile(r"<mo\b[^>]*>(max|min)</mo>")


@cache
def to_mathml(latex: str, as_block: bool = False) -> str:
    mathml = re.sub(r">\s*\n\s*<", "><", tex2mathml(latex, as_block=as_block))
    # docutils makes each letter of a word a symbol, and a browser would space them so.
    mathml = _SPELLED_OUT.sub(lambda word: word[0].replace("</mi><mi>", ""), mathml)
    mathml = _FUNCTION.sub(r"<mi>\1</mi>", mathml)
    return mathml.replace(*_PRIME).replace(*_FULL_STOP).translate(_WIDELY_DRAWN)
