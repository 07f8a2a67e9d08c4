"""Every language reads a parameter's text in one way."""

import pytest

import pointstamp as ps
from pointstamp import river

PROGRAMS = {
    "cql": "param x = 1.5; s : {a : float} stream; select a from s where a > x",
    "sawzall": "static x := 1.5; t: table sum of float; emit t <- x;",
    "streamit": "float->float pipeline Top(float x) { add Identity<float>; }",
}


@pytest.mark.parametrize("language", PROGRAMS)
@pytest.mark.parametrize("text", ["nan", "true", ""])
def test_what_is_no_float_is_refused_with_a_caret(language, text):
    river.from_text(PROGRAMS[language], language, params={"x": " 2 "})
    message = f"parameter x is of type float, so it cannot be '{text}'\n.*\n *\\^"
    with pytest.raises(ps.InputError, match=message):
        river.from_text(PROGRAMS[language], language, params={"x": text})
