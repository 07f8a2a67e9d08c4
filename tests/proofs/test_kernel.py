"""What the kernel proves, what it does not, and what it refuses to be asked."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import z3

from pointstamp_proofs.kernel import (
    Fact,
    Ghost,
    Goal,
    KernelError,
    Lemma,
    Statement,
    Status,
    System,
    Theorem,
    axiom,
    by_induction,
    follows,
    invariants,
    later,
    on_each_step,
    prove,
)
from pointstamp_proofs.logic import every, function, implies, some, variables
from pointstamp_proofs.lower import declare_state, operator_symbol, parameter, state_symbol
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Name, Rule, Sort, Variable
from pointstamp_spec.rulebook import RuleSet

NUMBER = Sort.NUMBER


@op.operator([NUMBER], NUMBER, "#1 + 1")
def one_more(number):
    return number + 1


@op.operator([NUMBER, NUMBER], Sort.TRUTH, "#1 < #2")
def fewer(one, other):
    return one < other


@function([NUMBER], NUMBER, "2 #1")
def doubled(number):
    return 2 * number


baked = Variable("loaves_baked", (Sort.WORKER,), NUMBER, "")
sold = Variable("loaves_sold", (Sort.WORKER,), NUMBER, "")
shop, other_shop = Name(Sort.WORKER, "shop", "s"), Name(Sort.WORKER, "other", "o")
BAKE = Rule("bake", "", (shop,), (), (baked[shop].becomes(one_more(baked[shop])),))
SELL = Rule(
    "sell",
    "",
    (shop,),
    (fewer(sold[shop], baked[shop]),),
    (sold[shop].becomes(one_more(sold[shop])),),
)
BAKED, SOLD = state_symbol(baked), state_symbol(sold)
STOCK = declare_state("loaves_in_stock", (Sort.WORKER,), NUMBER, "")
n, p = variables("n p", NUMBER)


def bakery(*rules, ghosts=(), begins=0):
    rule_set = RuleSet("bakery", (baked, sold), (), rules or (BAKE, SELL))
    readings = {one_more: lambda number: number + 1, fewer: lambda one, other: one < other}
    return System(rule_set, {baked: z3.IntVal(0), sold: z3.IntVal(begins)}, ghosts, readings)


def that(formula, name="claim"):
    return Statement(name, "", formula)


def result_of(*facts):
    (result,) = prove([Theorem("theorem", "", facts)], effort=50_000)
    return result


def is_proved(*facts):
    return result_of(*facts).status is Status.PROVED


NO_DEBT = that(SOLD(p) <= BAKED(p), "no-debt")
DOUBLING = [axiom(that(doubled(0) == 0, "base")), axiom(that(doubled(n + 1) == doubled(n) + 2))]


# Consequences and axioms


def test_a_consequence_needs_its_axioms_and_lists_them():
    assert not is_proved(follows(that(doubled(0) < 1)))
    result = result_of(follows(that(doubled(0) < 1), DOUBLING[0]))
    assert result.status is Status.PROVED
    assert result.theorem.axioms == [DOUBLING[0].lemma]


def test_what_rests_on_a_false_lemma_is_not_proved():
    false = follows(that(n > 0, "false"))
    result = result_of(follows(that(n > -1), false.fixing(n)))
    assert (result.status, result.failures) == (Status.UNKNOWN, ("false: follows",))


def test_contradictory_axioms_prove_nothing():
    result = result_of(follows(that(n > 0), DOUBLING[0], axiom(that(doubled(0) == 1))))
    assert result.status is Status.UNKNOWN
    assert "no model was found for the axioms" in result.failures


def test_a_world_cannot_excuse_an_axiom_that_it_breaks():
    fact = follows(that(doubled(0) < 1), DOUBLING[0])
    worlds = [f"(define-fun op.doubled ((n Int)) Int {value})" for value in (0, 1)]
    statuses = [prove([Theorem("theorem", "", [fact], world)])[0].status for world in worlds]
    assert statuses == [Status.PROVED, Status.UNKNOWN]


def test_a_premise_that_cannot_hold_proves_nothing():
    assert not is_proved(follows(that(implies(n < n, n > 0))))


def test_parts_that_can_be_read_only_once_are_still_proved():
    (result,) = prove([Theorem("theorem", "", iter([follows(that(n > 0))]))])
    assert result.failures == ("claim: follows",)


def test_a_theorem_with_no_proof_is_open():
    assert result_of().status is Status.OPEN


def test_an_operator_with_a_known_name_has_none_of_its_laws():
    impostor = replace(op.plus, meaning=lambda left, right: left)
    assert not operator_symbol(op.plus).declaration.eq(operator_symbol(impostor).declaration)


def test_an_inner_quantifier_does_not_capture_an_outer_variable_of_its_name():
    def is_exceeded(number):
        return some(NUMBER, lambda k: k > number)

    assert is_proved(follows(that(every(NUMBER, lambda k: is_exceeded(k)))))


# Induction


def test_induction_needs_its_base_and_its_step():
    step = DOUBLING[1].fixing(n)
    claim = that(implies(n >= 0, doubled(n) == 2 * n))

    def closes(*using):
        theorem = Theorem("", "", [by_induction(claim, n, *using)], world)
        return prove([theorem], effort=50_000)[0].failures

    world = "(define-fun op.doubled ((n Int)) Int (* 2 n))"
    assert closes(DOUBLING[0], step) == ()
    assert closes(step) == ("claim: base",)
    assert closes(DOUBLING[0]) == ("claim: successor",)


def test_induction_says_nothing_of_negative_numbers_for_free():
    assert result_of(by_induction(that(n >= 0), n)).failures == ("claim: base",)


def test_an_invariant_must_hold_at_first_and_after_each_step():
    assert is_proved(*invariants(bakery(), Goal(NO_DEBT)))
    in_debt = invariants(bakery(begins=1), Goal(NO_DEBT))
    assert result_of(*in_debt).failures == ("no-debt: initially",)
    unguarded = invariants(bakery(BAKE, replace(SELL, guards=())), Goal(NO_DEBT))
    assert result_of(*unguarded).failures == ("no-debt: sell",)


def test_an_invariant_falls_with_one_that_it_assumes():
    idle, unsold = that(BAKED(p) == 0, "idle"), that(SOLD(p) == 0)
    _, fact = invariants(bakery(), Goal(idle), Goal(unsold, using=[idle]))
    assert result_of(fact).failures == ("idle: bake",)


def test_a_rule_that_can_never_fire_proves_nothing():
    never = replace(SELL, guards=(fewer(sold[shop], sold[shop]),))
    result = result_of(*invariants(bakery(BAKE, never), Goal(NO_DEBT)))
    assert result.failures == ("no model was found for the guards of sell",)


# Steps


def test_all_updates_read_the_state_before_the_step():
    swap = Rule(
        "swap",
        "",
        (shop,),
        (),
        (baked[shop].becomes(sold[shop]), sold[shop].becomes(baked[shop])),
    )
    here = parameter(shop)
    swapped = z3.And(later(BAKED(here)) == SOLD(here), later(SOLD(here)) == BAKED(here))
    assert is_proved(on_each_step(bakery(swap), Goal(that(swapped))))


def test_an_update_for_each_worker_reaches_those_that_it_names():
    copy = baked[other_shop].becomes(sold[shop], other_shop, where=op.differ(other_shop, shop))
    system, here = bakery(Rule("copy", "", (shop,), (), (copy,))), parameter(shop)
    copied = later(BAKED(p)) == z3.If(p == here, BAKED(p), SOLD(here))
    assert is_proved(on_each_step(system, Goal(that(copied))))
    assert not is_proved(on_each_step(system, Goal(that(later(BAKED(p)) == SOLD(here)))))


def test_a_step_reaches_under_quantifiers():
    stays = implies(
        every(NUMBER, lambda k: BAKED(k) <= n), later(every(NUMBER, lambda k: BAKED(k) <= n))
    )
    assert is_proved(on_each_step(bakery(), Goal(that(stays)), ["sell"]))
    assert not is_proved(on_each_step(bakery(), Goal(that(stays)), ["bake"]))


def test_a_ghost_follows_the_state():
    ghost = Ghost(STOCK, lambda p: 0, lambda step, p: step.after(BAKED(p) - SOLD(p)))
    assert is_proved(
        *invariants(bakery(ghosts=[ghost]), Goal(that(STOCK(p) == BAKED(p) - SOLD(p))))
    )


# What is refused


def selling(system):
    here = parameter(shop)
    return on_each_step(system, Goal(that(SOLD(here) < BAKED(here))), ["sell"])


def debtless(system):
    return invariants(system, Goal(NO_DEBT))[0]


def look_alike(statement):
    lemma = Lemma(statement, "consequence", None)
    return SimpleNamespace(lemma=lemma, formula=statement.formula, needs_step=False)


MISUSES = {
    "a forged fact": lambda s: Fact(DOUBLING[0].lemma, n > 0, frozenset(), False, object()),
    "a look-alike as a theorem": lambda s: Theorem("", "", [look_alike(NO_DEBT)]),
    "a look-alike as a hypothesis": lambda s: follows(NO_DEBT, look_alike(NO_DEBT)),
    "a claim about no step": lambda s: on_each_step(s, Goal(NO_DEBT), []),
    "an axiom about the state": lambda s: axiom(NO_DEBT),
    "an axiom as a theorem": lambda s: Theorem("", "", [DOUBLING[0]]),
    "an instance as a theorem": lambda s: Theorem("", "", [debtless(s).where({p: 0})]),
    "a value for what is no variable": lambda s: debtless(s).where({SOLD(p): 0}),
    "induction on a parameter": lambda s: by_induction(that(n > 0), parameter(shop)),
    "an invariant about one step": lambda s: invariants(s, Goal(that(SOLD(parameter(shop)) == 0))),
    "assuming what is not proved": lambda s: invariants(s, Goal(NO_DEBT, using=[that(n > 0)])),
    "assuming it of a step": lambda s: on_each_step(s, Goal(NO_DEBT, using=[NO_DEBT])),
    "a fact of another system": lambda s: invariants(s, Goal(NO_DEBT, using=[debtless(bakery())])),
    "a step of another system": lambda s: debtless(s).after(bakery().steps["sell"]),
    "a step's fact without the step": lambda s: follows(NO_DEBT, selling(s)),
    "a step's fact of another step": lambda s: selling(s).after(s.steps["bake"]),
    "a ghost that is real": lambda s: bakery(ghosts=[Ghost(SOLD, lambda p: 0, lambda step, p: 0)]),
    "a ghost that reads a variable of the goal": lambda s: bakery(
        ghosts=[Ghost(STOCK, lambda _: 0, lambda step, _: n)]
    ),
}


@pytest.mark.parametrize("misuse", MISUSES)
def test_the_kernel_refuses(misuse):
    with pytest.raises(KernelError):
        MISUSES[misuse](bakery())


def test_a_fact_cannot_be_given_another_formula():
    with pytest.raises((TypeError, ValueError), match="seal"):
        replace(DOUBLING[0], formula=n > 0)
