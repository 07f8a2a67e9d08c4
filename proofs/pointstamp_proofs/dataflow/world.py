"""A small world in which all the laws hold, so that Z3 can show the hypotheses satisfiable.

It has two workers and one pointstamp, so counts are integers. Only one channel carries messages,
which are all alike. Nothing is proved from it: a mistake here only keeps a model from being found.
"""

from pointstamp_proofs import order
from pointstamp_proofs.kernel import System
from pointstamp_proofs.logic import Symbol
from pointstamp_proofs.lower import state_symbol

_WORKERS = """
(define-fun op.worker_count () Int 2)
(declare-datatype Workers ((set_of (has_first Bool) (has_second Bool))))
(define-fun op.among ((p Int) (S Workers)) Bool
  (or (and (= p 0) (has_first S)) (and (= p 1) (has_second S))))
(define-fun op.everyone () Workers (set_of true true))
(define-fun op.no_workers () Workers (set_of false false))
(define-fun op.nobody ((S Workers)) Bool (= S op.no_workers))
(define-fun op.same_workers ((S Workers) (T Workers)) Bool (= S T))
(define-fun op.including ((S Workers) (p Int)) Workers
  (set_of (or (has_first S) (= p 0)) (or (has_second S) (= p 1))))
(define-fun op.excluding ((S Workers) (p Int)) Workers
  (set_of (and (has_first S) (distinct p 0)) (and (has_second S) (distinct p 1))))
"""

_COUNTS = """
(define-sort Counts () Int)
(define-fun size ((n Int)) Int (ite (< n 0) (- n) n))
(define-fun op.count ((A Counts) (x Pointstamp)) Int A)
(define-fun op.zero () Counts 0)
(define-fun op.plus ((A Counts) (B Counts)) Counts (+ A B))
(define-fun op.minus ((A Counts) (B Counts)) Counts (- A B))
(define-fun op.multiple ((n Int) (A Counts)) Counts (* n A))
(define-fun op.within ((A Counts) (B Counts)) Bool (<= A B))
(define-fun op.nonzero ((A Counts)) Bool (distinct A 0))
(define-fun op.either ((A Counts) (B Counts)) Counts (+ (size A) (size B)))
(define-fun op.least_counted ((A Counts) (x Pointstamp)) Pointstamp x)
(define-fun op.at_inputs ((v Stage) (t Time)) Counts (ite at_input 1 0))
"""

# A queue is its running totals between two cursors.
_ANNOUNCEMENTS = """
(declare-datatype Announcements ((queue (start Int) (span Int) (totals (Array Int Int)))))
(define-fun op.queue_length ((Q Announcements)) Int (size (span Q)))
(define-fun end ((Q Announcements)) Int (+ (start Q) (size (span Q))))
(define-fun total ((Q Announcements) (n Int)) Int (select (totals Q) n))
(define-fun op.no_announcements () Announcements (queue 0 0 ((as const (Array Int Int)) 0)))
(define-fun op.nonempty ((Q Announcements)) Bool (distinct (span Q) 0))
(define-fun op.newest ((Q Announcements) (k Int)) Counts
  (- (total Q (end Q)) (total Q (- (end Q) k))))
(define-fun op.head ((Q Announcements)) Counts (- (total Q (+ (start Q) 1)) (total Q (start Q))))
(define-fun op.tail ((Q Announcements)) Announcements
  (queue (+ (start Q) 1) (- (size (span Q)) 1) (totals Q)))
(define-fun op.append ((Q Announcements) (A Counts)) Announcements
  (queue (start Q) (+ (size (span Q)) 1)
    (store (totals Q) (+ (end Q) 1) (+ (total Q (end Q)) A))))
(define-fun at_most_one ((A Counts)) Announcements
  (queue 0 (ite (= A 0) 0 1) (store ((as const (Array Int Int)) 0) 1 A)))
"""

# Messages are their number. The integers hold each number twice, and a sum keeps its first sign.
_MESSAGES = """
(declare-datatype Edge ((the_edge)))
(declare-datatype Message ((the_message)))
(declare-datatype Channel ((link (from_second Bool) (to_second Bool))))
(define-sort Messages () Int)
(define-sort Lane () Int)
(define-fun used () Channel (link false false))
(define-fun op.channel ((e Edge) (q Int) (p Int)) Channel (link (= q 1) (= p 1)))
(define-fun op.sender ((c Channel)) Int (ite (from_second c) 1 0))
(define-fun op.receiver ((c Channel)) Int (ite (to_second c) 1 0))
(define-fun op.edge_of ((c Channel)) Edge the_edge)
(define-fun op.channel_of ((m Message)) Channel used)
(define-fun op.stamp_of ((m Message)) Pointstamp the_point)
(define-fun op.previous_epoch ((m Message)) Pointstamp the_point)
(define-fun op.front_stamp ((A Messages) (c Channel)) Pointstamp the_point)
(define-fun op.lane ((A Messages) (c Channel)) Lane (ite (= c used) A 0))
(define-fun op.empty_lane () Lane 0)
(define-fun op.followed_by ((K Lane) (L Lane)) Lane
  (ite (= K 0) L (ite (< K 0) (- K (size L)) (+ K (size L)))))
(define-fun op.occurrences ((L Lane) (m Message)) Int (size L))
(define-fun op.no_messages () Messages 0)
(define-fun op.post ((A Messages) (B Messages)) Messages (op.followed_by A B))
(define-fun op.waiting ((A Messages) (c Channel)) Bool (distinct (op.lane A c) 0))
(define-fun op.oldest ((A Messages) (c Channel)) Messages (ite (< A 0) (- 1) 1))
(define-fun op.remove ((A Messages) (B Messages)) Messages (ite (= B 0) A (- (size A) (size B))))
(define-fun op.touching ((A Messages) (p Int)) Messages (ite (= p 0) A 0))
(define-fun op.addressed_to ((A Messages) (p Int)) Messages (ite (= p 0) A 0))
(define-fun op.sent_by ((A Messages) (p Int)) Bool (or (= A 0) (= p 0)))
(define-fun op.at_outputs ((A Messages)) Messages A)
(define-fun op.stamps ((A Messages)) Counts (size A))
(define-fun op.ready ((A Messages) (W Counts)) Messages (ite (> W 0) 0 A))
"""

# There is one claim. Whether it is a request is left to the solver.
_CLAIMS = """
(declare-datatype Claim ((the_claim)))
(define-sort Claims () Bool)
(declare-const asks Bool)
(define-fun op.claimed ((a Claim) (A Claims)) Bool A)
(define-fun op.claimant ((a Claim)) Stage the_stage)
(define-fun op.is_request ((a Claim)) Bool asks)
(define-fun op.is_capable ((a Claim)) Bool true)
(define-fun op.guarantee ((a Claim)) Time the_time)
(define-fun op.capability ((a Claim)) Time the_time)
(define-fun op.holds_up ((a Claim) (b Claim)) Bool false)
(define-fun op.unhindered ((A Claims)) Claim the_claim)
(define-fun op.no_claims () Claims false)
(define-fun op.opening () Claims (not asks))
(define-fun op.open_at ((A Claims) (v Stage)) Claims (and A (not asks)))
(define-fun op.asked_at ((A Claims) (v Stage) (t Time)) Claims (and A asks))
(define-fun op.asked_before ((A Claims) (v Stage) (t Time)) Claims false)
(define-fun op.any_claim ((A Claims)) Bool A)
(define-fun op.looks_ahead ((A Claims)) Bool true)
(define-fun op.union ((A Claims) (B Claims)) Claims (or A B))
(define-fun op.without ((A Claims) (B Claims)) Claims (and A (not B)))
(define-fun op.capabilities ((A Claims)) Counts (ite (and A (not at_input)) 1 0))
"""

_IMAGES = """
(declare-datatype Script ((the_script)))
(declare-datatype Memory ((the_memory)))
(declare-datatype Image ((parts (its_claims Claims) (its_queue Messages))))
(define-fun op.image ((S Script) (C Claims) (M Memory) (Q Messages)) Image (parts C Q))
(define-fun op.script_of ((I Image)) Script the_script)
(define-fun op.claims_of ((I Image)) Claims (its_claims I))
(define-fun op.memory_of ((I Image)) Memory the_memory)
(define-fun op.queue_of ((I Image)) Messages (its_queue I))
"""

_SHORT_HISTORY = """
(declare-const has_begun Bool)
(define-fun state.length () Int (ite has_begun 1 0))
"""

_OPERATORS = order.WORLD + _WORKERS + _COUNTS + _ANNOUNCEMENTS + _MESSAGES + _CLAIMS + _IMAGES


def small_world(system: System) -> str:
    """The operators' definitions, and each part of the state as a small table of unknowns."""
    parts = [*map(state_symbol, system.rule_set.variables), *(g.symbol for g in system.ghosts)]
    return _OPERATORS + _SHORT_HISTORY + "\n".join(_table(part) for part in parts if part.domain)


def _table(part: Symbol) -> str:
    """A function of integers that tells apart only 0, 1 and the rest."""
    sort = part.declaration.range().sexpr()
    indices = [f"i{place}" for place in range(len(part.domain))]
    unknowns: list[str] = []

    def cell(remaining: list[str]) -> str:
        if remaining:
            index, *rest = remaining
            return f"(ite (= {index} 0) {cell(rest)} (ite (= {index} 1) {cell(rest)} {cell(rest)}))"
        unknowns.append(f"{part.name.partition('.')[2]}_{len(unknowns)}")
        return f"(at_most_one {unknowns[-1]})" if sort == "Announcements" else unknowns[-1]

    body = cell(indices)
    unknown_sort = "Int" if sort == "Announcements" else sort
    parameters = " ".join(f"({index} Int)" for index in indices)
    declarations = [f"(declare-const {name} {unknown_sort})" for name in unknowns]
    return "\n".join([*declarations, f"(define-fun {part.name} ({parameters}) {sort} {body})"])
