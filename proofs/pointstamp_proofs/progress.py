"""Progress safety and notification safety, for any workers, graph and length of queue."""

from collections.abc import Iterable, Iterator, Mapping

import z3

from pointstamp_proofs import invariants
from pointstamp_proofs.ghosts import ANY_WORLD, World, initial_world, world_after
from pointstamp_proofs.invariants import INVARIANTS
from pointstamp_proofs.justification import (
    JUSTIFICATION_ADDS,
    finite_support,
    justified,
    justified_at,
    never_negative,
    sum_is_justified,
)
from pointstamp_proofs.kernel import Obligation, Theorem
from pointstamp_proofs.logic import (
    WORKERS,
    Formula,
    Integer,
    Point,
    could_result_in,
    every_point,
    every_worker,
    is_worker,
    new_point,
)
from pointstamp_proofs.lower import lower_rule, lower_term
from pointstamp_proofs.trusted import Trusted
from pointstamp_spec import rules as spec
from pointstamp_spec.actions import Action, Notify
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Rule, Update

_READING = (Trusted.LOWERING, Trusted.MESSAGES, Trusted.CLAIMS)


def theorems(
    rules: Mapping[type[Action], Rule] = spec.RULES, initially: Iterable[Update] = spec.INITIALLY
) -> list[Theorem]:
    """The theorems about these rules, each after those that it uses."""
    invariance = Theorem(
        "invariants-hold",
        "The invariants hold at first, and every rule preserves them.",
        [*_initiation(initially), *_preservation(rules.values())],
        trusts=[*_READING, Trusted.INITIAL_VIEW, Trusted.INDUCTION, Trusted.FINITE_SUPPORT],
    )
    sums = Theorem(
        "unheard-changes-are-justified",
        "In every reachable state, all the changes that a worker has not heard of are justified "
        "by the sum of all capabilities, and no worker holds more than that sum.",
        [*_sum_bounds_each_worker(), *_unheard_changes_are_justified()],
        trusts=[Trusted.INDUCTION],
        uses=[JUSTIFICATION_ADDS, invariance],
    )
    permanence = Theorem(
        "done-stays-done",
        "Once no message or capability could result in a pointstamp, none ever can again.",
        list(_done_stays_done(rules.values())),
        trusts=[*_READING, Trusted.INDUCTION],
        uses=[invariance],
    )
    progress_safety = Theorem(
        "progress-safety",
        "In every reachable state, if a worker's view has no positive count that could result in "
        "a pointstamp, then no message or capability could result in it, then or later.",
        [_views_are_safe()],
        trusts=[Trusted.FINITE_SUPPORT],
        uses=[invariance, sums, permanence],
    )
    notification_safety = Theorem(
        "notification-safety",
        "In every reachable state where the guards of notify hold for a vertex and a time, no "
        "message or capability on any worker could result in that time at an input of the vertex, "
        "then or later.",
        [_notifications_are_safe(rules[Notify])],
        trusts=_READING,
        uses=[progress_safety],
    )
    return [JUSTIFICATION_ADDS, invariance, sums, permanence, progress_safety, notification_safety]


# What the theorems claim


def done(world: World, effect: Point) -> Formula:
    """No message, and no capability of any worker, could result in `effect`."""

    def vacant(x: Point) -> Formula:
        nobody_holds = every_worker(lambda worker: world.held(worker).at(x) == 0)
        return z3.And(world.in_flight().at(x) == 0, nobody_holds)

    return every_point(lambda x: z3.Implies(could_result_in(x, effect), vacant(x)))


def seems_done(world: World, worker: Integer, effect: Point) -> Formula:
    """Nothing in the worker's view could result in `effect`."""
    view = world.view(worker)
    return every_point(lambda x: z3.Implies(could_result_in(x, effect), view.at(x) <= 0))


# Induction over the steps of a run


def _initiation(initially: Iterable[Update]) -> Iterator[Obligation]:
    world = initial_world(initially)
    # This says what the sum is that the views begin as. It is a definition, so it needs no proof.
    definition = invariants.held_adds_up
    for invariant in INVARIANTS:
        if invariant is not definition:
            name = f"{invariant.name} holds at first"
            yield Obligation(name, [definition.holds(world)], invariant.claim(world))


def _preservation(rules: Iterable[Rule]) -> Iterator[Obligation]:
    before = ANY_WORLD
    for rule in rules:
        step = lower_rule(rule, before.state)
        after = world_after(before, step)
        for invariant in INVARIANTS:
            known = [invariant.holds_here(before), *(it.holds(before) for it in invariant.needs)]
            yield Obligation(
                f"{rule.name} preserves {invariant.name}",
                [*known, *step.guards, *step.contract, *invariant.hints(before, after)],
                invariant.claim(after),
            )


def _done_stays_done(rules: Iterable[Rule]) -> Iterator[Obligation]:
    before, effect = ANY_WORLD, new_point("effect")
    for rule in rules:
        step = lower_rule(rule, before.state)
        yield Obligation(
            f"{rule.name} revives nothing",
            [done(before, effect), *step.guards, *step.contract],
            done(world_after(before, step), effect),
        )


# Induction over the workers in a sum


def _bounds_each_worker(bound: Integer) -> Formula:
    total = ANY_WORLD.held_below(bound)

    def within_total(worker: Integer) -> Formula:
        held = ANY_WORLD.held(worker)
        return z3.Implies(worker < bound, every_point(lambda x: held.at(x) <= total.at(x)))

    return z3.And(never_negative(total), every_worker(within_total))


def _sum_bounds_each_worker() -> Iterator[Obligation]:
    known = [
        invariants.held_adds_up.holds(ANY_WORLD),
        invariants.work_is_never_negative.holds(ANY_WORLD),
    ]
    worker = z3.Int("summed")
    yield Obligation("an empty sum bounds its terms", known, _bounds_each_worker(z3.IntVal(0)))
    yield Obligation(
        "a longer sum bounds its terms",
        [*known, is_worker(worker), _bounds_each_worker(worker)],
        _bounds_each_worker(worker + 1),
    )


def _unheard_changes_are_justified() -> Iterator[Obligation]:
    world, x = ANY_WORLD, new_point("x")
    sender, receiver = z3.Ints("summed receiver")
    known = [
        is_worker(receiver),
        invariants.held_adds_up.holds(world),
        invariants.unheard_adds_up.holds(world),
    ]

    def claim(bound: Integer) -> Formula:
        return justified_at(world.unheard_below(receiver, bound), world.held_below(bound), x)

    yield Obligation("an empty sum is justified", known, claim(z3.IntVal(0)))

    so_far = world.unheard_below(receiver, sender), world.held_below(sender)
    yield Obligation(
        "a longer sum is justified",
        [
            *known,
            invariants.queues_are_sound.holds(world),
            invariants.work_is_never_negative.holds(world),
            invariants.changes_are_justified.holds(world),
            is_worker(sender),
            _bounds_each_worker(sender),
            justified(*so_far),
            sum_is_justified(*so_far, world.unheard(sender, receiver), world.held(sender), x),
        ],
        claim(sender + 1),
    )


# The conclusions


def _views_are_safe() -> Obligation:
    world, worker, effect = ANY_WORLD, z3.Int("observer"), new_point("effect")
    unheard = world.unheard_below(worker, WORKERS)
    return Obligation(
        "what seems done is done",
        [
            invariants.work_is_never_negative.holds(world),
            invariants.counts_are_conserved.holds(world),
            _bounds_each_worker(WORKERS),
            justified(unheard, world.held_below(WORKERS)),
            finite_support(effect, unheard),
            is_worker(worker),
            seems_done(world, worker, effect),
        ],
        done(world, effect),
    )


def _notifications_are_safe(notify: Rule) -> Obligation:
    world, effect = ANY_WORLD, new_point("effect")
    step = lower_rule(notify, world.state)
    inputs = lower_term(op.at_inputs(spec.v, spec.t), world.state, step.bindings)
    progress_safety = every_worker(
        lambda worker: z3.Implies(seems_done(world, worker, effect), done(world, effect))
    )
    return Obligation(
        "notify waits until its inputs are done",
        [progress_safety, *step.guards, inputs.at(effect) > 0],
        done(world, effect),
    )
