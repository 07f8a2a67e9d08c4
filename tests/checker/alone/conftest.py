import pytest

IMPORTS = """\
from dataclasses import replace
from pointstamp_spec import accumulation, delivery, fencing, partitions, propagation, watermarks
from pointstamp_spec import brooklet, locking, translation
from pointstamp_spec.language import images
from pointstamp_spec.language import operators as op
from pointstamp_spec.recovery import *
from pointstamp_spec.rules import *

def assigning(rule, update):
    kept = [each for each in rule.updates if each.target.variable is not update.target.variable]
    return replace(rule, updates=(*kept, update))

def sparing(rule, variable):
    return replace(rule, updates=[u for u in rule.updates if u.target.variable is not variable])
"""
HASTY = "replace(NOTIFY, guards=NOTIFY.guards[:-1])"
HARMLESS = "replace(FLUSH, guards=(*FLUSH.guards, op.nobody(down[()])))"


@pytest.fixture
def rules_file(tmp_path):
    """Writes a file that defines one rule, in the folder where the test runs."""

    def write(rule, name="mine.py"):
        (tmp_path / name).write_text(f"{IMPORTS}\nMINE = {rule}\n")
        return tmp_path / name

    return write
