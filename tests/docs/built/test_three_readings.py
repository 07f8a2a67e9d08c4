"""A rule has one definition, so an edit to its source reaches the model, the proof and the page."""

import shutil

from tests.docs import sites

GUARD = "every(x, view[p], op.negation(op.could_result_in(x, y)))"

# Worker 1 has yet to feed its 4, which is for the sum on worker 0.
IS_NOTIFIED_EARLY = """
from pointstamp_model import Model
from pointstamp_spec.actions import Feed, Flush, Notify, Receive
from pointstamp_spec.time import Time
from tests.model.programs import Sum, after, chain

model = Model(chain(Sum, [[2, 4]], workers=2))
state = after(model, Feed(0, "in"), Receive(0, "in.0>v.0", 0), Flush(0))
print(Notify(0, "v", Time(0)) in model.enabled(state))
"""


def test_editing_one_guard_changes_the_model_breaks_the_proof_and_changes_the_page(tmp_path):
    # The worker consults only its own capabilities, in place of its view.
    spec = shutil.copytree(sites.ROOT / "spec", tmp_path / "edited")
    source = spec / "pointstamp_spec" / "rules.py"
    assert source.read_text().count(GUARD) == 1
    source.write_text(source.read_text().replace(GUARD, GUARD.replace("view", "held")))

    assert sites.python("-c", IS_NOTIFIED_EARLY).stdout == "False\n"
    assert sites.python("-c", IS_NOTIFIED_EARLY, first_on_path=spec).stdout == "True\n"

    index = sites.showing("notify")
    finished, pages = sites.build(tmp_path / "site", index, sites.notification_safety, spec)
    assert "notification-safety is unknown: notify-waits-until-done: notify" in finished.stderr
    assert "status-unknown" in pages["spec/theorems/notification-safety.html"]

    from pointstamp_checker.typesetting.latex import typeset
    from pointstamp_checker.typesetting.mathml import to_mathml
    from pointstamp_spec.rules import NOTIFY

    standard = typeset(NOTIFY.guards[-1])
    assert to_mathml(standard) not in pages["index.html"]
    assert to_mathml(standard.replace("view", "held")) in pages["index.html"]
