"""The manifests form one chain, which only the newest run can go on extending.

The danger is a number that was used and then deleted, since a put there succeeds. No manifest from
the latest run's floor up is ever deleted by another run, so the latest run cannot fall into such a
gap. An older run can, but then finds the newer claim, and stops.
"""

from typing import NamedTuple

import z3

from pointstamp_proofs.fencing.vocabulary import (
    actor,
    author,
    base,
    claimed,
    copying,
    file,
    floor,
    has_base,
    has_put,
    i,
    is_trusted,
    k,
    latest,
    needs,
    newest,
    owes,
    q,
    refers,
    starting,
    stored,
    sure,
    transaction,
    unsure,
)
from pointstamp_proofs.kernel import Fact, Goal, Statement, System, invariants, later, on_each_step
from pointstamp_proofs.logic import Expression, Formula, implies


def _knows_newest(run: Expression) -> Formula:
    return z3.And(needs(run) == refers(newest), owes(run) == transaction(newest))


def _is_unchanged(*parts: Expression) -> Formula:
    return z3.And([later(part) == part for part in parts])


def _is_stopped(run: Expression) -> Formula:
    return z3.And(run < latest, unsure(run))


_NEWEST_MANIFEST = (newest, author(newest), refers(newest), transaction(newest))

CLAIMS = Statement(
    "claims-have-no-gaps",
    "The store has the claim of every run up to the latest, and no other.",
    z3.And(latest >= 0, claimed(q) == z3.And(q >= 0, q <= latest)),
)
PHASES = Statement(
    "a-run-is-in-one-phase",
    "A run is at most one of starting, unsure and sure, and none before its claim. It copies only "
    "while it is starting.",
    z3.And(
        implies(z3.Or(starting(q), has_put(q)), z3.And(q >= 1, q <= latest)),
        implies(copying(q), starting(q)),
        implies(starting(q), z3.Not(has_put(q))),
        implies(unsure(q), z3.Not(sure(q))),
    ),
)
NEWEST = Statement(
    "the-newest-manifest-is-stored",
    "Once a manifest has been put, the store has the one with the highest number so far.",
    z3.And(
        newest >= 0,
        implies(newest > 0, stored(newest)),
        implies(stored(k), z3.And(k >= 1, k <= newest)),
    ),
)
BASES = Statement(
    "a-run-at-the-end-knows-the-end",
    "No run is past the newest manifest. One that is at that number has read or put that very "
    "manifest, and is no older than its author.",
    implies(
        has_base(q),
        z3.And(
            base(q) >= 0,
            base(q) <= newest,
            implies(base(q) == newest, z3.And(author(newest) <= q, _knows_newest(q))),
        ),
    ),
)
FLOOR = Statement(
    "no-gap-above-the-floor",
    "While the latest run is starting, every manifest above its floor is stored, it reads none "
    "below its floor, and no run has confirmed one above it.",
    implies(
        starting(latest),
        z3.And(
            floor(latest) >= 0,
            implies(k > floor(latest), k <= newest, stored(k)),
            implies(copying(latest), base(latest) >= floor(latest)),
            implies(sure(q), base(q) <= floor(latest)),
        ),
    ),
)
LEADER = Statement(
    "the-latest-run-leads",
    "Once the latest run has put a manifest, the newest manifest is the last that it put.",
    implies(has_put(latest), z3.And(base(latest) == newest, author(newest) == latest)),
)
TRUSTED = Statement(
    "authors-never-get-older",
    "The newest manifest's author is no older than any run that is sure, or could become so.",
    implies(is_trusted(q), q <= author(newest)),
)

GROWS_FROM_ITS_END = Statement(
    "history-grows-from-its-end",
    "A step leaves the newest manifest as it is, or else puts the next. Then its run made that "
    "from the newest one, and is no older than that one's author.",
    z3.Or(
        _is_unchanged(*_NEWEST_MANIFEST),
        z3.And(
            later(newest) == newest + 1,
            later(author(newest)) == actor,
            actor >= author(newest),
            base(actor) == newest,
            _knows_newest(actor),
        ),
    ),
)
FENCED = Statement(
    "a-fenced-run-leaves-the-newest-manifest",
    "A step by a run that is older than the newest manifest's author leaves that manifest as it "
    "is, and the newest.",
    implies(actor < author(newest), _is_unchanged(*_NEWEST_MANIFEST, stored(newest))),
)
NO_REWRITING = Statement(
    "a-stored-manifest-never-changes",
    "No step changes what a manifest in the store says.",
    implies(stored(k), _is_unchanged(author(k), refers(k), transaction(k))),
)
CONFIRMS = Statement(
    "only-the-latest-run-confirms",
    "A run confirms a manifest only if it is the latest run, and that is the newest manifest.",
    implies(
        z3.Not(sure(q)),
        later(sure(q)),
        z3.And(q == latest, base(q) == newest, author(newest) == q),
    ),
)
LAST_PUT = Statement(
    "an-overtaken-run-puts-once",
    "A run that puts a manifest after a newer run's claim is then unsure of it.",
    implies(actor < latest, z3.Not(stored(k)), later(stored(k)), later(_is_stopped(actor))),
)
STAYS_STOPPED = Statement(
    "an-overtaken-run-stays-unsure",
    "A run that is unsure after a newer run's claim stays so. Its steps change no manifest, and no "
    "byte of the file.",
    implies(
        _is_stopped(q),
        z3.And(
            later(_is_stopped(q)),
            implies(
                actor == q, _is_unchanged(stored(k), author(k), refers(k), transaction(k), file(i))
            ),
        ),
    ),
)


class Chain(NamedTuple):
    """The invariants of the claims and manifests."""

    claims: Fact
    phases: Fact
    newest: Fact
    bases: Fact
    floor: Fact
    leader: Fact
    trusted: Fact


def chain(system: System) -> Chain:
    return Chain(
        *invariants(
            system,
            Goal(CLAIMS),
            Goal(PHASES, [CLAIMS], fixing=[q]),
            Goal(NEWEST, [BASES]),
            Goal(BASES, [NEWEST, PHASES]),
            Goal(FLOOR, [CLAIMS, PHASES, NEWEST, BASES]),
            Goal(LEADER, [CLAIMS, PHASES, NEWEST, BASES, FLOOR]),
            Goal(TRUSTED, [CLAIMS, PHASES, NEWEST, BASES, FLOOR, LEADER]),
        )
    )


def adds_nothing(system: System, known: Chain) -> list[Fact]:
    steps = (GROWS_FROM_ITS_END, FENCED, NO_REWRITING, CONFIRMS, LAST_PUT, STAYS_STOPPED)
    proved = [on_each_step(system, Goal(statement, known)) for statement in steps]
    return [known.claims, known.newest, known.leader, *proved]
