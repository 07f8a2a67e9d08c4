"""The links from rules to the runtime cannot go stale unnoticed."""

import pytest
from runtime_ties import PERFORMED_BY, StaleTieError, functions_of, mutants_of

from pointstamp_spec.rulebook import RULEBOOK


def test_a_mutant_belongs_to_the_rule_in_whose_code_it_is_planted():
    def rules_of(mutant):
        return [rule for rule in RULEBOOK if mutant in (each.name for each in mutants_of(rule))]

    assert PERFORMED_BY.keys() == RULEBOOK.keys()
    assert rules_of("retire-before-produce") == ["flush"]
    assert rules_of("snapshot-drops-queue") == ["snapshot"]
    assert rules_of("collect-ahead") == ["prune", "discard"]
    assert rules_of("sleep-without-flush") == []
    assert "gather" not in rules_of("send-without-capability")
    for rule in RULEBOOK:
        assert len(functions_of(rule)) == len(PERFORMED_BY[rule])

    stale = {
        "pointstamp.worker.core:WorkerCore._dream": "the runtime has no",
        "pointstamp.runtime.shell:Shell.__init__": "was never called",
    }
    for name, error in stale.items():
        with pytest.MonkeyPatch.context() as patch, pytest.raises(StaleTieError, match=error):
            patch.setitem(PERFORMED_BY, "flush", [name])
            functions_of("flush")
    with pytest.raises(StaleTieError, match="does not say what performs the rule 'dream'"):
        functions_of("dream")
