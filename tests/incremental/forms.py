"""Running small inputs through the paths that are meant for large ones."""

from contextlib import contextmanager
from unittest.mock import patch

from pointstamp.incremental import changes, trace

FORMS = {"rows": (10**9, 10**9), "columns": (1, 1), "mixed": (3, 5), "rows on runs": (10**9, 1)}


@contextmanager
def in_form(form):
    bulk, freeze_at = FORMS[form]
    with patch.object(changes, "BULK", bulk), patch.object(trace, "FREEZE_AT", freeze_at):
        yield
