import z3

from pointstamp_proofs.justification import JUSTIFICATION_ADDS
from pointstamp_proofs.kernel import Obligation, Status, Theorem, prove
from pointstamp_proofs.logic import WORKERS
from pointstamp_proofs.trusted import Trusted

n = z3.Int("n")
TRUE = Obligation("true", [n > 1], n > 0)
FALSE = Obligation("false", [n > 0], n > 1)


def theorem(*obligations, **more):
    return Theorem("theorem", "A claim.", obligations, **more)


def statuses(*theorems, **options):
    return [result.status for result in prove(theorems, **options)]


def test_a_theorem_is_proved_only_if_all_its_obligations_hold():
    assert statuses(theorem(TRUE), theorem(TRUE, FALSE)) == [Status.PROVED, Status.REFUTED]


def test_what_holds_only_in_small_worlds_is_not_proved():
    assert statuses(theorem(Obligation("few", [], WORKERS < 1000))) == [Status.REFUTED]


def test_contradictory_hypotheses_prove_nothing():
    assert statuses(theorem(Obligation("vacuous", [n > 0, n < 0], n == 7))) == [Status.UNKNOWN]


def test_a_solver_that_gives_up_proves_nothing():
    assert statuses(JUSTIFICATION_ADDS, effort=10) == [Status.UNKNOWN]


def test_a_theorem_without_obligations_is_open():
    assert statuses(theorem()) == [Status.OPEN]


def test_a_theorem_is_open_until_those_that_it_uses_are_proved():
    good, bad = theorem(TRUE), theorem(FALSE)
    assert statuses(good, theorem(TRUE, uses=[good]))[1] is Status.PROVED
    assert statuses(bad, theorem(TRUE, uses=[bad]))[1] is Status.OPEN
    assert statuses(theorem(TRUE, uses=[good])) == [Status.OPEN]


def test_a_theorem_assumes_what_its_lemmas_do():
    lemma = theorem(TRUE, trusts=[Trusted.INDUCTION])
    assert Trusted.INDUCTION in theorem(TRUE, uses=[theorem(TRUE, uses=[lemma])]).assumes
    assert Trusted.INDUCTION not in theorem(TRUE).assumes
