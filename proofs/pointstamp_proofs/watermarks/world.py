"""A small world in which to look for a model of the axioms and invariants."""

WORLD = """
(declare-datatype Node ((one_node) (other_node)))
(declare-datatype Nodes ((nodes (has_one Bool) (has_other Bool))))
(define-fun op.belongs ((x Node) (U Nodes)) Bool (ite (= x one_node) (has_one U) (has_other U)))
(define-fun op.no_nodes () Nodes (nodes false false))
(define-fun op.with_node ((U Nodes) (x Node)) Nodes
  (nodes (or (has_one U) (= x one_node)) (or (has_other U) (= x other_node))))
(define-fun op.without_node ((U Nodes) (x Node)) Nodes
  (nodes (and (has_one U) (= x other_node)) (and (has_other U) (= x one_node))))
(define-fun op.is_deserted ((U Nodes)) Bool (= U op.no_nodes))
(define-fun op.some_node ((U Nodes)) Node (ite (has_one U) one_node other_node))

(declare-datatype Marks ((marks (marked Nodes) (one_mark Int) (other_mark Int))))
(define-fun op.no_marks () Marks (marks op.no_nodes 0 0))
(define-fun op.has_mark ((x Node) (W Marks)) Bool (op.belongs x (marked W)))
(define-fun op.mark_of ((W Marks) (x Node)) Int
  (ite (op.has_mark x W) (ite (= x one_node) (one_mark W) (other_mark W)) 0))
(define-fun op.with_mark ((W Marks) (x Node) (k Int)) Marks
  (marks (op.with_node (marked W) x)
    (ite (= x one_node) k (one_mark W)) (ite (= x other_node) k (other_mark W))))
(define-fun beyond ((U Nodes) (V Nodes)) Nodes
  (nodes (and (has_one U) (not (has_one V))) (and (has_other U) (not (has_other V)))))
(define-fun op.all_marked ((U Nodes) (W Marks)) Bool (op.is_deserted (beyond U (marked W))))
(define-fun op.unmarked ((U Nodes) (W Marks)) Node (op.some_node (beyond U (marked W))))
(define-fun op.only_marks ((W Marks) (U Nodes)) Bool (op.is_deserted (beyond (marked W) U)))
(define-fun op.outsider ((W Marks) (U Nodes)) Node (op.some_node (beyond (marked W) U)))
(define-fun pick ((U Nodes) (one_wins Bool)) Node
  (ite (and (has_one U) (or one_wins (not (has_other U)))) one_node other_node))
(define-fun op.decider ((W Marks) (U Nodes)) Node
  (ite (op.only_marks W U)
    (pick (marked W) (>= (one_mark W) (other_mark W)))
    (pick (beyond (marked W) U) (<= (one_mark W) (other_mark W)))))
(define-fun op.combined ((W Marks) (U Nodes)) Int (op.mark_of W (op.decider W U)))

(define-fun op.forever () Int 2)
(declare-datatype Instants ((instants (has_0 Bool) (has_1 Bool))))
(define-fun op.occurs ((s Int) (S Instants)) Bool
  (or (and (= s 0) (has_0 S)) (and (= s 1) (has_1 S))))
(define-fun op.no_instants () Instants (instants false false))
(define-fun op.with_instant ((S Instants) (k Int)) Instants
  (instants (or (has_0 S) (= k 0)) (or (has_1 S) (= k 1))))
(define-fun op.without_instant ((S Instants) (k Int)) Instants
  (instants (and (has_0 S) (distinct k 0)) (and (has_1 S) (distinct k 1))))
(define-fun op.pooled ((S Instants) (T Instants)) Instants
  (instants (or (has_0 S) (has_0 T)) (or (has_1 S) (has_1 T))))
(define-fun op.since ((S Instants) (k Int)) Instants
  (instants (and (has_0 S) (<= k 0)) (and (has_1 S) (<= k 1))))
(define-fun op.before ((S Instants) (k Int)) Instants
  (instants (and (has_0 S) (> k 0)) (and (has_1 S) (> k 1))))
(define-fun op.soonest ((k Int) (S Instants)) Int
  (ite (and (has_0 S) (> k 0)) 0 (ite (and (has_1 S) (> k 1)) 1 k)))

(define-sort Route () Node)
(define-fun op.stop ((R Route) (k Int)) Node (ite (<= k 0) one_node R))
"""
"""Two nodes, which are also the partitions, and two event times. Epochs stay unbounded."""
