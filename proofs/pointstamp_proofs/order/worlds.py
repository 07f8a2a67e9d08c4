"""Models of the axioms, in SMT-LIB. The solver checks them, to rule out a contradiction."""

WORLD = """
(declare-datatype Pointstamp ((the_point)))
(declare-datatype Time ((the_time)))
(declare-datatype Stage ((the_stage)))
(declare-datatype Node ((the_node)))
(declare-datatype NodePort ((the_node_port)))
(declare-datatype Part ((the_part)))
(declare-datatype Summary ((the_summary)))
(declare-datatype Path ((the_path)))
(declare-const at_input Bool)

(define-fun op.time_epoch ((t Time)) Int 0)
(define-fun op.time_depth ((t Time)) Int 0)
(define-fun op.time_counter ((t Time) (i Int)) Int 0)
(define-fun op.shared_counters ((t Time) (u Time)) Int 0)
(define-fun op.no_later ((t Time) (u Time)) Bool true)

(define-fun op.is_ingress ((n Node)) Bool false)
(define-fun op.is_egress ((n Node)) Bool false)
(define-fun op.is_feedback ((n Node)) Bool false)
(define-fun op.node_depth ((n Node)) Int 0)
(define-fun op.port_node ((a NodePort)) Node the_node)
(define-fun op.port_receives ((a NodePort)) Bool at_input)
(define-fun op.port_depth ((a NodePort)) Int 0)
(define-fun op.ports_linked ((a NodePort) (b NodePort)) Bool false)
(define-fun op.node_part ((n Node) (i Int)) Part the_part)
(define-fun op.part_rank ((m Part)) Int 0)

(define-fun op.summary_kept ((s Summary)) Int 0)
(define-fun op.summary_added ((s Summary)) Int 0)
(define-fun op.summary_appends ((s Summary)) Int 0)
(define-fun op.summary_appended ((s Summary) (i Int)) Int 0)
(define-fun op.summary_apply ((s Summary) (t Time)) Time t)
(define-fun op.summary_then ((s Summary) (n Node)) Summary s)
(define-fun op.summary_at_most ((s Summary) (r Summary)) Bool true)
(define-fun op.summaries_tied ((s Summary) (r Summary)) Int 0)
(define-fun op.time_across ((n Node) (t Time)) Time t)

(define-fun op.path_hops ((p Path)) Int 0)
(define-fun op.path_start ((p Path)) NodePort the_node_port)
(define-fun op.path_end ((p Path)) NodePort the_node_port)
(define-fun op.path_staying ((a NodePort)) Path the_path)
(define-fun op.path_extended ((p Path) (a NodePort)) Path p)
(define-fun op.path_shortened ((p Path)) Path p)
(define-fun op.paths_joined ((q Path) (p Path)) Path q)
(define-fun op.path_summary ((p Path)) Summary the_summary)

(define-fun op.time_of ((x Pointstamp)) Time the_time)
(define-fun op.graph_port ((x Pointstamp)) NodePort the_node_port)
(define-fun op.could_result_in ((x Pointstamp) (y Pointstamp)) Bool true)
(define-fun op.path_between ((x Pointstamp) (y Pointstamp)) Path the_path)

(define-fun op.is_input ((x Pointstamp) (v Stage)) Bool at_input)
(define-fun op.is_output ((x Pointstamp) (v Stage)) Bool (not at_input))
(define-fun op.stage_fused ((v Stage)) Int 0)
(define-fun op.stage_member ((v Stage) (i Int)) Node the_node)
(define-fun op.node_inlet ((n Node)) NodePort the_node_port)
(define-fun op.node_outlet ((n Node)) NodePort the_node_port)
"""
"""The least world: one port, of either side, and one time. Other proofs add to it."""

RING = """
; A time has one counter or two.
(declare-datatype Time (
  (shallow (shallow_epoch Int) (shallow_outer Int))
  (deep (deep_epoch Int) (deep_outer Int) (deep_inner Int))))
(define-fun op.time_epoch ((t Time)) Int (ite ((_ is deep) t) (deep_epoch t) (shallow_epoch t)))
(define-fun op.time_depth ((t Time)) Int (ite ((_ is deep) t) 2 1))
(define-fun outer ((t Time)) Int (ite ((_ is deep) t) (deep_outer t) (shallow_outer t)))
(define-fun inner ((t Time)) Int (ite ((_ is deep) t) (deep_inner t) 0))
(define-fun op.time_counter ((t Time) (i Int)) Int (ite (= i 0) (outer t) (inner t)))
(define-fun op.shared_counters ((t Time) (u Time)) Int
  (ite (distinct (outer t) (outer u)) 0
    (ite (and ((_ is deep) t) ((_ is deep) u) (= (inner t) (inner u))) 2 1)))
(define-fun op.no_later ((t Time) (u Time)) Bool
  (and (<= (op.time_epoch t) (op.time_epoch u))
    (or (< (outer t) (outer u))
      (and (= (outer t) (outer u))
        (or ((_ is shallow) t) (and ((_ is deep) u) (<= (inner t) (inner u))))))))

; The nodes, in the order of the ring. Its eight ports are numbered from the input of `enter`.
(declare-datatype Node ((enter) (body) (leave) (again)))
(declare-datatype NodePort ((port (owner Node) (receiving Bool))))
(declare-datatype Part ((outer_loop) (inner_loop) (lone (lone_node Node))))
(define-fun turn ((n Node)) Int (ite (= n enter) 0 (ite (= n body) 1 (ite (= n leave) 2 3))))
(define-fun number ((a NodePort)) Int (+ (* 2 (turn (owner a))) (ite (receiving a) 0 1)))
(define-fun numbered ((k Int)) NodePort
  (port (ite (< k 2) enter (ite (< k 4) body (ite (< k 6) leave again)))
    (or (= k 0) (= k 2) (= k 4) (= k 6))))
(define-fun op.is_ingress ((n Node)) Bool (= n enter))
(define-fun op.is_egress ((n Node)) Bool (= n leave))
(define-fun op.is_feedback ((n Node)) Bool (= n again))
(define-fun op.node_depth ((n Node)) Int (ite (= n again) 1 2))
(define-fun op.port_node ((a NodePort)) Node (owner a))
(define-fun op.port_receives ((a NodePort)) Bool (receiving a))
(define-fun op.port_depth ((a NodePort)) Int (ite (<= 1 (number a) 4) 2 1))
(define-fun op.ports_linked ((a NodePort) (b NodePort)) Bool
  (and (not (receiving a)) (= (number b) (ite (= (number a) 7) 0 (+ (number a) 1)))))
(define-fun op.node_part ((n Node) (i Int)) Part
  (ite (= i (op.node_depth n)) (lone n) (ite (= i 0) outer_loop inner_loop)))
(define-fun op.part_rank ((m Part)) Int (ite ((_ is lone) m) (turn (lone_node m)) 0))

; A summary keeps both counters, or keeps the outer one and perhaps appends an inner one.
(declare-datatype Summary (
  (both (both_added Int))
  (out (out_added Int))
  (anew (anew_added Int) (anew_inner Int))))
(define-fun op.summary_kept ((s Summary)) Int (ite ((_ is both) s) 2 1))
(define-fun op.summary_added ((s Summary)) Int
  (ite ((_ is both) s) (both_added s) (ite ((_ is out) s) (out_added s) (anew_added s))))
(define-fun op.summary_appends ((s Summary)) Int (ite ((_ is anew) s) 1 0))
(define-fun outer_offset ((s Summary)) Int (ite ((_ is both) s) 0 (op.summary_added s)))
(define-fun inner_offset ((s Summary)) Int
  (ite ((_ is both) s) (both_added s) (ite ((_ is anew) s) (anew_inner s) 0)))
(define-fun op.summary_appended ((s Summary) (i Int)) Int (inner_offset s))
(define-fun op.summary_apply ((s Summary) (t Time)) Time
  (ite ((_ is out) s) (shallow (op.time_epoch t) (+ (outer t) (outer_offset s)))
    (deep (op.time_epoch t) (+ (outer t) (outer_offset s))
      (+ (ite ((_ is both) s) (inner t) 0) (inner_offset s)))))
(define-fun op.summary_then ((s Summary) (n Node)) Summary
  (ite (= n enter) (anew (outer_offset s) 0)
    (ite (= n leave) (out (outer_offset s)) (ite (= n again) (out (+ (outer_offset s) 1)) s))))
(define-fun unbounded ((s Summary) (r Summary)) Bool (and ((_ is both) s) ((_ is anew) r)))
(define-fun op.summaries_tied ((s Summary) (r Summary)) Int
  (ite (distinct (outer_offset s) (outer_offset r)) 0
    (ite (or ((_ is out) s) (unbounded s r) (distinct (inner_offset s) (inner_offset r))) 1 2)))
(define-fun op.summary_at_most ((s Summary) (r Summary)) Bool
  (or (< (outer_offset s) (outer_offset r))
    (and (= (outer_offset s) (outer_offset r))
      (not (unbounded s r)) (<= (inner_offset s) (inner_offset r)))))
(define-fun op.time_across ((n Node) (t Time)) Time
  (ite (= n body) t (op.summary_apply (op.summary_then (out 0) n) t)))

; The ring has no branch, so a path is a start, an end and a number of laps past port 0 between
; them. Every value must be a path, so the codes 0, 1, 2 ... and -1, -2, -3 ... both count the laps
; beyond the fewest.
(declare-datatype Path ((walk (start NodePort) (end NodePort) (code Int))))
(define-fun op.path_start ((p Path)) NodePort (start p))
(define-fun op.path_end ((p Path)) NodePort (end p))
(define-fun from ((p Path)) Int (number (op.path_start p)))
(define-fun to ((p Path)) Int (number (op.path_end p)))
(define-fun extra ((p Path)) Int (ite (>= (code p) 0) (code p) (- (- 1) (code p))))
(define-fun laps ((p Path)) Int (+ (extra p) (ite (< (to p) (from p)) 1 0)))
(define-fun redirected ((p Path) (b NodePort) (laps_to_b Int)) Path
  (let ((more (- laps_to_b (ite (< (number b) (from p)) 1 0))))
    (walk (op.path_start p) b (ite (>= (code p) 0) more (- (- 1) more)))))
(define-fun op.path_hops ((p Path)) Int (+ (* 8 (laps p)) (- (to p) (from p))))
(define-fun op.path_staying ((a NodePort)) Path (walk a a 0))
(define-fun op.path_extended ((p Path) (b NodePort)) Path
  (redirected p b (+ (laps p) (ite (= (number b) 0) 1 0))))
(define-fun op.path_shortened ((p Path)) Path
  (ite (= (to p) 0) (redirected p (numbered 7) (- (laps p) 1))
    (redirected p (numbered (- (to p) 1)) (laps p))))
(define-fun op.paths_joined ((q Path) (p Path)) Path
  (redirected q (op.path_end p) (+ (laps q) (laps p))))
(define-fun op.path_summary ((p Path)) Summary
  (let ((rounds (+ (laps p) (ite (= (to p) 7) 1 0) (ite (= (from p) 7) (- 1) 0))))
    (ite (and (= (laps p) 0) (<= 1 (from p) (to p) 4)) (both 0)
      (ite (<= 1 (to p) 4) (anew rounds 0) (out rounds)))))

; The pointstamps are at the ports of `body`, in the first two rounds of the outer loop.
(declare-datatype Pointstamp ((point (arriving Bool) (second Bool))))
(declare-datatype Stage ((the_stage)))
(define-fun op.time_of ((x Pointstamp)) Time (deep 0 (ite (second x) 1 0) 0))
(define-fun op.graph_port ((x Pointstamp)) NodePort (port body (arriving x)))
(define-fun op.could_result_in ((x Pointstamp) (y Pointstamp)) Bool
  (ite (= (second x) (second y)) (=> (arriving y) (arriving x)) (second y)))
(define-fun op.path_between ((x Pointstamp) (y Pointstamp)) Path
  (walk (op.graph_port x) (op.graph_port y) 0))
(define-fun op.is_input ((x Pointstamp) (v Stage)) Bool (arriving x))
(define-fun op.is_output ((x Pointstamp) (v Stage)) Bool (not (arriving x)))
(define-fun op.stage_fused ((v Stage)) Int 0)
(define-fun op.stage_member ((v Stage) (i Int)) Node body)
(define-fun op.node_inlet ((n Node)) NodePort (port n true))
(define-fun op.node_outlet ((n Node)) NodePort (port n false))
"""
"""A cycle in two nested loops: into the inner one, through a vertex, out, and round the outer."""
