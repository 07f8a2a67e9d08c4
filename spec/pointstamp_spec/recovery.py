"""The rules of checkpoints and recovery, which add to those of `rules`.

A checkpoint is a consistent cut at any moment, also inside an epoch or a loop. Each worker pauses
and sends a marker down its channels. Once it has every marker, it saves its image and goes on.
A commit makes all the images durable at once, together with the output that led up to them, and
only then may the world see that output. A crash loses all else. Counts are never saved: recovery
works them out again from the messages and claims.
"""

from pointstamp_spec import actions
from pointstamp_spec.language import images
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Rule, Sort, Term, Update, Variable, let
from pointstamp_spec.rules import (
    announced,
    claims,
    down,
    held,
    memory,
    network,
    p,
    paused,
    q,
    r,
    script,
    staged,
    unsent,
    view,
)

workers = Variable("workers", (), Sort.WORKERS, "All the workers. It never changes.")

# The checkpoint that is being taken

marked = Variable(
    "marked",
    (),
    Sort.WORKERS,
    "The workers that have sent their markers for the next checkpoint.",
)
cut = Variable(
    "cut",
    (),
    Sort.MESSAGES,
    "The messages that are ahead of a marker.",
)
saved = Variable(
    "saved",
    (Sort.WORKER,),
    Sort.IMAGE,
    "A worker's image for the next checkpoint.",
)
prepared = Variable(
    "prepared",
    (),
    Sort.MESSAGES,
    "The output that was staged before those images were saved.",
)
tallied = Variable(
    "tallied",
    (),
    Sort.COUNTS,
    "The messages and capabilities in those images.",
)

# What survives a crash

durable = Variable(
    "durable",
    (Sort.WORKER,),
    Sort.IMAGE,
    "A worker's image in the last checkpoint.",
)
committed = Variable(
    "committed",
    (),
    Sort.MESSAGES,
    "The output of all checkpoints so far.",
)
outstanding = Variable(
    "outstanding",
    (),
    Sort.COUNTS,
    "The messages and capabilities in the last checkpoint.",
)
published = Variable(
    "published",
    (),
    Sort.MESSAGES,
    "The output that the world has seen.",
)
owed = Variable(
    "owed",
    (),
    Sort.TRUTH,
    "Whether some of the last checkpoint's output may be unpublished.",
)

VARIABLES = (
    *(workers, marked, cut, saved, prepared, tallied),
    *(durable, committed, outstanding, published, owed),
)

INITIALLY = (
    durable[p].becomes(images.image(script[p], claims[p], memory[p], images.no_messages())),
)
"""Before the first commit, the last checkpoint is the state in which the program begins."""


def counts_in(image: Term) -> Term:
    return op.plus(op.capabilities(images.claims_of(image)), op.stamps(images.queue_of(image)))


_FORGET_NEXT_CHECKPOINT: tuple[Update, ...] = (
    marked[()].becomes(images.no_workers()),
    cut[()].becomes(images.no_messages()),
    saved[r].becomes(images.no_image(), for_each=r),
    prepared[()].becomes(images.no_messages()),
    tallied[()].becomes(op.zero()),
)

PAUSE = Rule(
    "pause",
    "A worker stops running callbacks, and sends a marker down each of its channels. It then "
    "neither sends nor receives, so whichever end of a channel pauses later fixes the messages "
    "that are ahead of the marker.",
    parameters=(p,),
    guards=(op.nobody(down[()]), op.negation(op.among(p, marked[()]))),
    updates=(
        marked[()].becomes(op.including(marked[()], p)),
        paused[()].becomes(op.including(paused[()], p)),
        cut[()].becomes(
            op.post(
                op.remove(cut[()], images.touching(cut[()], p)), images.touching(network[()], p)
            )
        ),
    ),
)

_taken = let("I", images.image(script[p], claims[p], memory[p], images.addressed_to(cut[()], p)))

SNAPSHOT = Rule(
    "snapshot",
    "A paused worker that has every marker saves its image, hands over its staged output, and "
    "goes on. Another worker may have gone on already. What that one has sent since is behind its "
    "marker, and is no part of the image.",
    parameters=(p,),
    guards=(op.among(p, paused[()]), op.same_workers(marked[()], workers[()])),
    updates=(
        saved[p].becomes(_taken),
        tallied[()].becomes(op.plus(tallied[()], counts_in(_taken))),
        prepared[()].becomes(op.post(prepared[()], staged[p])),
        staged[p].becomes(images.no_messages()),
        paused[()].becomes(op.excluding(paused[()], p)),
    ),
)

COMMIT = Rule(
    "commit",
    "Once every worker has saved its image, the supervisor makes them all durable in one step, "
    "with the output that led up to them. The last checkpoint's output must have been published, "
    "since this one takes its place.",
    parameters=(),
    guards=(op.same_workers(marked[()], workers[()]), op.nobody(paused[()]), op.negation(owed[()])),
    updates=(
        durable[r].becomes(saved[r], for_each=r),
        committed[()].becomes(op.post(committed[()], prepared[()])),
        outstanding[()].becomes(tallied[()]),
        owed[()].becomes(images.true()),
        *_FORGET_NEXT_CHECKPOINT,
    ),
)

PUBLISH = Rule(
    "publish",
    "The supervisor shows the world the committed output whose turn has come, so that epochs "
    "appear in order. It assigns and does not append: each record has its own place, and to "
    "publish it again changes nothing.",
    parameters=(),
    guards=(owed[()], op.nobody(down[()])),
    updates=(
        published[()].becomes(images.ready(committed[()], outstanding[()])),
        owed[()].becomes(images.false()),
    ),
)

CRASH = Rule(
    "crash",
    "A worker or the supervisor dies, at any moment, also during recovery. Every worker is then "
    "stopped, and all that is not durable is lost. Nobody knows any more whether the last "
    "checkpoint's output was published.",
    parameters=(p,),
    guards=(),
    updates=(
        down[()].becomes(workers[()]),
        paused[()].becomes(images.no_workers()),
        network[()].becomes(images.no_messages()),
        script[r].becomes(images.no_script(), for_each=r),
        claims[r].becomes(images.no_claims(), for_each=r),
        memory[r].becomes(images.no_memory(), for_each=r),
        staged[r].becomes(images.no_messages(), for_each=r),
        held[r].becomes(op.zero(), for_each=r),
        unsent[r].becomes(op.zero(), for_each=r),
        view[r].becomes(op.zero(), for_each=r),
        announced[q, r].becomes(images.no_announcements(), for_each=(q, r)),
        owed[()].becomes(images.true()),
        *_FORGET_NEXT_CHECKPOINT,
    ),
)

RECOVER = Rule(
    "recover",
    "A worker rebuilds itself from its durable image, and adds what it now holds to every view. "
    "No callback runs until all have done so. Each view is then the true count.",
    parameters=(p,),
    guards=(op.among(p, down[()]),),
    updates=(
        down[()].becomes(op.excluding(down[()], p)),
        script[p].becomes(images.script_of(durable[p])),
        claims[p].becomes(images.claims_of(durable[p])),
        memory[p].becomes(images.memory_of(durable[p])),
        network[()].becomes(op.post(network[()], images.queue_of(durable[p]))),
        held[p].becomes(op.capabilities(images.claims_of(durable[p]))),
        view[r].becomes(op.plus(view[r], counts_in(durable[p])), for_each=r),
    ),
)

RULES: dict[type[actions.Action], Rule] = {
    actions.Pause: PAUSE,
    actions.Snapshot: SNAPSHOT,
    actions.Commit: COMMIT,
    actions.Publish: PUBLISH,
    actions.Crash: CRASH,
    actions.Recover: RECOVER,
}
