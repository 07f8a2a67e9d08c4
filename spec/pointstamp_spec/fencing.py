"""The rules of fencing: how rival runs of one job share a store and an output file.

A run that was given up for dead may wake at any moment, so each rule is one operation on the store
or the file, and reads only what that operation returns and what the run remembers. A crash needs
no rule: the run takes no further step. Nor does a put that finds its name taken.
"""

from pointstamp_spec.language import images, stores
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Name, Rule, Sort, Term, Update, Variable, let

RUN, NUMBER, TRUTH = Sort.RUN, Sort.NUMBER, Sort.TRUTH

r = Name(RUN, "run", "r")
q = Name(RUN, "rival", "q")
n = Name(NUMBER, "number", "n")
o = Name(Sort.OBJECT, "name", "o")
names = Name(Sort.OBJECTS, "names", "O")
e = Name(Sort.EXTENT, "extent", "e")

# The store and the file

claimed = Variable("claimed", (RUN,), TRUTH, "Whether the store has a run's claim.")
stored = Variable("stored", (NUMBER,), TRUTH, "Whether the store has a manifest of this number.")
author = Variable("author", (NUMBER,), RUN, "The run that put a manifest.")
refers = Variable("refers", (NUMBER,), Sort.OBJECTS, "The objects that a manifest refers to.")
transaction = Variable(
    "transaction", (NUMBER,), Sort.EXTENT, "The output of a manifest's checkpoint, and its place."
)
objects = Variable("objects", (), Sort.OBJECTS, "The objects in the store.")
file = Variable("file", (NUMBER,), NUMBER, "The byte at each offset of the output file.")

# What a listing of the store is sure to show

newest = Variable("newest", (), NUMBER, "The highest number that a manifest has had.")
floor = Variable(
    "floor",
    (RUN,),
    NUMBER,
    "The manifest that was newest at a run's claim, or 0 once that has been deleted.",
)

# What a run remembers

starting = Variable("starting", (RUN,), TRUTH, "Whether it has put its claim, but no manifest.")
copying = Variable("copying", (RUN,), TRUTH, "Whether it is starting, and has read a manifest.")
unsure = Variable("unsure", (RUN,), TRUTH, "Whether the manifest it last put is unconfirmed.")
sure = Variable("sure", (RUN,), TRUTH, "Whether the manifest it last put is confirmed.")
base = Variable("base", (RUN,), NUMBER, "The number of the manifest that it last read or put.")
needs = Variable("needs", (RUN,), Sort.OBJECTS, "The objects that this manifest refers to.")
owes = Variable("owes", (RUN,), Sort.EXTENT, "This manifest's transaction.")
cursor = Variable("cursor", (RUN,), NUMBER, "The offset up to which it has written that.")
serial = Variable("serial", (RUN,), NUMBER, "How many checkpoints it has put.")
uploaded = Variable("uploaded", (RUN,), Sort.OBJECTS, "The objects that it has put.")

VARIABLES = (
    *(claimed, stored, author, refers, transaction, objects, file, newest, floor),
    *(starting, copying, unsure, sure, base, needs, owes, cursor, serial, uploaded),
)

INITIALLY = (claimed[stores.no_run()].becomes(images.true()),)
"""Runs count from 1. So do manifests: number 0 is never stored, and stands for a job's start."""

_next = let("m", stores.one_more(base[r]))
_IS_FREE = op.negation(stored[_next])
_HAS_ITS_OBJECTS = stores.drawn_from(names, needs[r], uploaded[r], serial[r])


def _put(referred: Term, output: Term) -> tuple[Update, ...]:
    """The run puts a manifest under the number after its last."""
    return (
        stored[_next].becomes(images.true()),
        author[_next].becomes(r),
        refers[_next].becomes(referred),
        transaction[_next].becomes(output),
        newest[()].becomes(stores.higher(newest[()], _next)),
        base[r].becomes(_next),
        unsure[r].becomes(images.true()),
    )


CLAIM = Rule(
    "claim",
    "A run begins by putting the claim after one that it has seen, if that is absent. Claims are "
    "never deleted, so the one after a run's own is there as soon as any later one is.",
    parameters=(r,),
    guards=(claimed[stores.previous_run(r)], op.negation(claimed[r])),
    updates=(
        claimed[r].becomes(images.true()),
        starting[r].becomes(images.true()),
        floor[r].becomes(newest[()]),
    ),
)

INHERIT = Rule(
    "inherit",
    "A starting run lists the store, and reads the highest manifest that is listed. A listing is "
    "not atomic, and is only sure to show what is there throughout. So the run may come upon any "
    "manifest from its floor up, or with no floor upon none. It stops at one by a newer run.",
    parameters=(r, n),
    guards=(
        starting[r],
        stores.one_of(stored[n], stores.same_number(n, stores.nought())),
        stores.no_lower_than(n, floor[r]),
        stores.no_newer_than(author[n], r),
    ),
    updates=(
        copying[r].becomes(images.true()),
        base[r].becomes(n),
        needs[r].becomes(refers[n]),
        owes[r].becomes(transaction[n]),
        cursor[r].becomes(stores.start_of(transaction[n])),
    ),
)

TAKEOVER = Rule(
    "takeover",
    "The run copies what it has read to the next number, if that is absent. This takes the one "
    "place in which an older run could still have committed. If a rival was quicker, it reads "
    "again.",
    parameters=(r,),
    guards=(copying[r], _IS_FREE),
    updates=(
        *_put(needs[r], owes[r]),
        starting[r].becomes(images.false()),
        copying[r].becomes(images.false()),
        floor[r].becomes(stores.nought()),
    ),
)

CONFIRM = Rule(
    "confirm",
    "After each manifest that it puts, a run looks for the claim after its own, and stops if that "
    "exists. That the put succeeded says little: the number may have been used, and deleted since.",
    parameters=(r,),
    guards=(unsure[r], op.negation(claimed[stores.next_run(r)])),
    updates=(unsure[r].becomes(images.false()), sure[r].becomes(images.true())),
)

UPLOAD = Rule(
    "upload",
    "A run, or one of its workers, puts an object whose name bears the run's number. It may do so "
    "at any time, also long after the run was given up.",
    parameters=(r, o),
    guards=(claimed[r], stores.named_for(o, r)),
    updates=(
        objects[()].becomes(stores.with_object(objects[()], o)),
        uploaded[r].becomes(stores.with_object(uploaded[r], o)),
    ),
)

CHECKPOINT = Rule(
    "checkpoint",
    "A run that has published its last transaction puts the manifest of its next checkpoint, if "
    "the number is absent. That refers only to objects of its last manifest, and to those that it "
    "has put for a checkpoint after the last. Its output begins where the last one's ended.",
    parameters=(r, names, e),
    guards=(
        sure[r],
        _IS_FREE,
        _HAS_ITS_OBJECTS,
        stores.no_lower_than(cursor[r], stores.end_of(owes[r])),
        stores.same_number(stores.start_of(e), stores.end_of(owes[r])),
    ),
    updates=(
        *_put(names, e),
        sure[r].becomes(images.false()),
        needs[r].becomes(names),
        owes[r].becomes(e),
        serial[r].becomes(stores.one_more(serial[r])),
    ),
)

AMEND = Rule(
    "amend",
    "A run puts its last checkpoint again with other objects, such as logged input. The serial "
    "stays, so what workers have already put for the next checkpoint is not taken for garbage.",
    parameters=(r, names),
    guards=(sure[r], _IS_FREE, _HAS_ITS_OBJECTS),
    updates=(*_put(names, owes[r]), sure[r].becomes(images.false()), needs[r].becomes(names)),
)

PRUNE = Rule(
    "prune",
    "A run deletes a manifest that is older than its confirmed one. It does not look for a newer "
    "claim first, since one could come between the look and the deletion.",
    parameters=(r, n),
    guards=(sure[r], stores.lower_than(n, base[r])),
    updates=(
        stored[n].becomes(images.false()),
        floor[q].becomes(stores.nought(), for_each=q, where=stores.same_number(floor[q], n)),
    ),
)

DISCARD = Rule(
    "discard",
    "A run deletes an object that its confirmed manifest does not refer to, and that was put for "
    "no later checkpoint than that one.",
    parameters=(r, o),
    guards=(
        sure[r],
        op.negation(stores.listed_in(o, needs[r])),
        stores.named_by_then(o, r, serial[r]),
    ),
    updates=(objects[()].becomes(stores.without_object(objects[()], o)),),
)

WRITE = Rule(
    "write",
    "A run writes the next byte of its confirmed transaction, at that byte's own offset. A write "
    "of many bytes may be cut short, or be overtaken by a rival's, so each byte is a step.",
    parameters=(r,),
    guards=(sure[r], stores.lower_than(cursor[r], stores.end_of(owes[r]))),
    updates=(
        file[cursor[r]].becomes(stores.byte_at(owes[r], cursor[r])),
        cursor[r].becomes(stores.one_more(cursor[r])),
    ),
)

RULES = (CLAIM, INHERIT, TAKEOVER, CONFIRM, UPLOAD, CHECKPOINT, AMEND, PRUNE, DISCARD, WRITE)
