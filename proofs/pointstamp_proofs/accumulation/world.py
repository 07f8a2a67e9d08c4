"""A model of the axioms and the invariants, in which every rule is enabled.

A queue is its length, and every count is zero. Workers 0 and 1 share node 0, and each other has a
node of its own number. Worker 0 has announced four times. Node 0 has added three of those and sent
each as a sum, of which every other node has passed on one.
"""

WORLD = """
(declare-datatype Pointstamp ((the_point)))
(declare-datatype Counts ((the_counts)))
(define-sort Announcements () Int)
(define-fun at_least_0 ((n Int)) Int (ite (< n 0) 0 n))
(define-fun op.count ((A Counts) (x Pointstamp)) Int 0)
(define-fun op.nonzero ((A Counts)) Bool true)
(define-fun op.no_announcements () Announcements 0)
(define-fun op.queue_length ((Q Announcements)) Int (at_least_0 Q))
(define-fun op.nonempty ((Q Announcements)) Bool (> Q 0))
(define-fun op.append ((Q Announcements) (A Counts)) Announcements (+ (at_least_0 Q) 1))
(define-fun op.tail ((Q Announcements)) Announcements (- Q 1))
(define-fun op.stretch ((Q Announcements) (i Int) (j Int)) Announcements (- j i))

(define-fun state.home ((p Int)) Int (ite (= p 1) 0 p))
(define-fun state.told ((q Int)) Announcements (ite (= q 0) 4 0))
(define-fun state.learnt ((q Int) (p Int)) Int 0)
(define-fun state.direct ((q Int) (p Int)) Announcements (ite (and (= q 0) (= p 1)) 4 0))
(define-fun state.inbound ((q Int)) Announcements (ite (= q 0) 1 0))
(define-fun state.added ((n Int)) Int (ite (= n 0) 3 0))
(define-fun state.announcer ((n Int) (k Int)) Int 0)
(define-fun state.tally ((n Int) (k Int) (q Int)) Int (ite (and (= n 0) (= q 0)) k 0))
(define-fun state.sums ((n Int)) Announcements (ite (= n 0) 3 0))
(define-fun state.boundary ((n Int) (j Int)) Int j)
(define-fun state.forwarded ((n Int) (m Int)) Int (ite (and (= n 0) (distinct m 0)) 1 0))
(define-fun state.crossing ((n Int) (m Int)) Announcements (* 2 (state.forwarded n m)))
(define-fun state.digested ((n Int) (p Int)) Int 0)
(define-fun state.passed ((n Int) (p Int)) Announcements (state.forwarded n (state.home p)))
"""
