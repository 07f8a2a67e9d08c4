/*
 * The relay flow on two workers, under the rules of docs/spec/rules.md, for the Spin model checker.
 * It is written from the specification, and shares no code with our model or our search.
 *
 *                       +---- feedback ----+
 *                       v                  | again
 *     input -- ingress --> runner ---------+
 *                             +-- done -- egress --> output
 *
 * Worker 0 feeds the number 1 in each epoch, and worker 1 feeds nothing. A number n goes to the
 * runner on worker n % 2, which asks for a notification and then sends n + 1. After the last round
 * that goes to the output on the same worker.
 *
 * A rule is a proctype, with one process for each choice of its parameters. A process has one
 * control state and takes its rule in one d_step, so Spin's states and steps are the rules' own.
 *
 *     spin -a -o1 -o2 -o3 -DIN_FLIGHT=2 relay.pml
 *     gcc -O2 -DSAFETY -DNOREDUCE -DVECTORSZ=4096 -o pan pan.c && ./pan
 *
 * These switches break a rule, to show that the assertions can fail:
 *
 *     -DIGNORE_VIEW      notify does not look at the view
 *     -DIGNORE_EARLIER   notify does not wait for the vertex's earlier notifications
 *     -DFORGET_OWN       flush does not apply the changes to the worker's own view
 *
 * The second does harm only with the first. Alone, the first lets a notification come early, but
 * no record then arrives late, since those of one round travel in order on one channel.
 */

#ifndef EPOCHS
#define EPOCHS 2
#endif
#ifndef ROUNDS
#define ROUNDS 2
#endif
/* The most announcements on one channel. With 0, there is no bound. */
#ifndef IN_FLIGHT
#define IN_FLIGHT 1
#endif

#if ROUNDS > 3
#error "the runtime sends a number n to worker n % 2 only while n < 4"
#endif

#define WORKERS 2
#define OTHER(p) (1 - (p))

/* Times in the loop, numbered. */

#define TIMES (EPOCHS * ROUNDS)
#define TIME(epoch, round) ((epoch) * ROUNDS + (round))
#define EPOCH(t) ((t) / ROUNDS)
#define ROUND(t) ((t) % ROUNDS)
#define AT_OR_BEFORE(t, u) (EPOCH(t) <= EPOCH(u) && ROUND(t) <= ROUND(u))

/* Pointstamps, numbered. The runner has one input port and two output ports. */

#define RUNNER_IN(t) (t)
#define RUNNER_AGAIN(t) (TIMES + (t))
#define RUNNER_DONE(t) (2 * TIMES + (t))
#define INPUT_OUT(epoch) (3 * TIMES + (epoch))
#define OUTPUT_IN(epoch) (3 * TIMES + EPOCHS + (epoch))
#define POINTSTAMPS (3 * TIMES + 2 * EPOCHS)

typedef Counts { short at[POINTSTAMPS] }

/* Channels for messages: one for each edge, sender and receiver. */

#define INGRESS 0
#define FEEDBACK 1
#define EGRESS 2
#define CHANNELS (3 * WORKERS * WORKERS)
#define CHANNEL(edge, sender, receiver) (((edge) * WORKERS + (sender)) * WORKERS + (receiver))

/* A flush needs a callback since the last, so without a bound this many slots never fill. */
#if IN_FLIGHT
#define SLOTS IN_FLIGHT
#else
#define SLOTS (1 + 2 * EPOCHS + 2 * TIMES)
#endif

/* The state. A runner remembers nothing, and the capabilities held follow from the claims. */

typedef Worker {
    byte fed;                   /* The script, and the input's claim: it is open at this epoch. */
    bool asked[TIMES];          /* The requested notifications. */
    Counts unsent;
    Counts view;

    /* A guard cannot loop, so each step works these out. They follow from the fields above. */
    bool may_flush;
    bool may_notify[TIMES];

    bool notified[TIMES];       /* Only for assertions. */
}

bool has_begun;
Worker worker[WORKERS];
chan network[CHANNELS] = [EPOCHS] of { byte, byte };    /* A time and a number. */
chan announced[WORKERS] = [SLOTS] of { Counts };        /* By sender. */
chan staged[WORKERS] = [EPOCHS] of { byte, byte };      /* An epoch and a number. */

Counts outstanding;             /* Only for assertions: the true counts, which no worker knows. */

/* Scratch within a step, which is no part of a state. */
hidden Counts news;
hidden byte starter, x, u, wanted, time, number, is_reachable, is_nonzero;

inline change(p, pointstamp, by) {
    worker[p].unsent.at[pointstamp] = worker[p].unsent.at[pointstamp] + by;
    outstanding.at[pointstamp] = outstanding.at[pointstamp] + by
}

/* A claim of the runner holds a capability at both of its output ports. */
inline change_capabilities(p, t, by) {
    change(p, RUNNER_AGAIN(t), by);
    change(p, RUNNER_DONE(t), by)
}

/* Whether a pointstamp with a positive count could result in a record for the runner at t. */
inline find_work_before(total, t) {
    is_reachable = false;
    for (u : 0 .. TIMES - 1) {
        is_reachable = is_reachable || AT_OR_BEFORE(u, t) && (
            total.at[RUNNER_IN(u)] > 0
            || total.at[INPUT_OUT(EPOCH(u))] > 0
            || total.at[RUNNER_AGAIN(u)] > 0 && ROUND(u) + 1 <= ROUND(t)
        )
    }
}

inline work_out_guards(p) {
    for (wanted : 0 .. TIMES - 1) {
        worker[p].may_notify[wanted] = worker[p].asked[wanted];
        if
        :: worker[p].asked[wanted] ->
#ifndef IGNORE_EARLIER
            for (u : 0 .. TIMES - 1) {
                worker[p].may_notify[wanted] = worker[p].may_notify[wanted] &&
                    !(worker[p].asked[u] && u != wanted && AT_OR_BEFORE(u, wanted))
            }
#endif
#ifndef IGNORE_VIEW
            find_work_before(worker[p].view, wanted);
            worker[p].may_notify[wanted] = worker[p].may_notify[wanted] && !is_reachable;
#endif
            skip
        :: else
        fi
    }
    is_nonzero = false;
    for (x : 0 .. POINTSTAMPS - 1) {
        is_nonzero = is_nonzero || worker[p].unsent.at[x] != 0
    }
    worker[p].may_flush = is_nonzero
}

/* The rules. */

/*
 * Every worker begins with an open input and an unstarted runner, and its view is the sum of what
 * all workers hold. Every run begins by starting the vertices, so that is no step of a schedule.
 * Spin stores the blank state before this step, so it adds one state and one transition.
 */
active proctype begin() {
    do
    :: d_step {
        !has_begun ->
        outstanding.at[INPUT_OUT(0)] = WORKERS;
        outstanding.at[RUNNER_AGAIN(0)] = WORKERS;
        outstanding.at[RUNNER_DONE(0)] = WORKERS;
        for (x : 0 .. POINTSTAMPS - 1) {
            worker[0].view.at[x] = outstanding.at[x];
            worker[1].view.at[x] = outstanding.at[x]
        }
        for (starter : 0 .. WORKERS - 1) {
            change_capabilities(starter, TIME(0, 0), -1);
            work_out_guards(starter)
        }
        has_begun = true
    }
    od
}

/* The processes of a proctype have consecutive ids, from which they take their parameters. */

active [WORKERS] proctype feed() {
    byte p = _pid % WORKERS;
    do
    :: d_step {
        has_begun && worker[p].fed < EPOCHS ->
        time = TIME(worker[p].fed, 0);
        if
        :: p == 0 ->
            network[CHANNEL(INGRESS, p, 1 % WORKERS)] ! time, 1;
            change(p, RUNNER_IN(time), 1)
        :: else
        fi;
        change(p, INPUT_OUT(worker[p].fed), -1);
        worker[p].fed++;
        if
        :: worker[p].fed < EPOCHS -> change(p, INPUT_OUT(worker[p].fed), 1)
        :: else
        fi;
        work_out_guards(p)
    }
    od
}

active [CHANNELS] proctype receive() {
    byte c = _pid % CHANNELS;
    byte p = c % WORKERS;
    do
    :: d_step {
        network[c] ? time, number ->
        if
        :: c >= CHANNEL(EGRESS, 0, 0) ->
            staged[p] ! EPOCH(time), number;
            change(p, OUTPUT_IN(EPOCH(time)), -1)
        :: else ->
            /* Notification safety: no record arrives at or before a time that was notified. */
            for (u : 0 .. TIMES - 1) {
                assert(!(worker[p].notified[u] && AT_OR_BEFORE(time, u)))
            }
            change(p, RUNNER_IN(time), -1);
            if
            :: !worker[p].asked[time] ->
                worker[p].asked[time] = true;
                change_capabilities(p, time, 1)
            :: else
            fi
        fi;
        work_out_guards(p)
    }
    od
}

active [WORKERS * TIMES] proctype notify() {
    byte p = _pid % WORKERS;
    byte t = _pid / WORKERS % TIMES;
    do
    :: d_step {
        worker[p].may_notify[t] ->
        /* What makes it safe: there truly is no work that could bring such a record. */
        find_work_before(outstanding, t);
        assert(!is_reachable);

        worker[p].asked[t] = false;
        worker[p].notified[t] = true;
        change_capabilities(p, t, -1);
        number = ROUND(t) + 2;
        if
        :: ROUND(t) + 1 == ROUNDS ->
            network[CHANNEL(EGRESS, p, p)] ! t, number;
            change(p, OUTPUT_IN(EPOCH(t)), 1)
        :: else ->
            time = TIME(EPOCH(t), ROUND(t) + 1);
            network[CHANNEL(FEEDBACK, p, number % WORKERS)] ! time, number;
            change(p, RUNNER_IN(time), 1)
        fi;
        work_out_guards(p)
    }
    od
}

active [WORKERS] proctype flush() {
    byte p = _pid % WORKERS;
    do
    :: d_step {
        worker[p].may_flush && (IN_FLIGHT == 0 || len(announced[p]) < IN_FLIGHT) ->
        assert(len(announced[p]) < SLOTS);
        announced[p] ! worker[p].unsent;
        for (x : 0 .. POINTSTAMPS - 1) {
#ifndef FORGET_OWN
            worker[p].view.at[x] = worker[p].view.at[x] + worker[p].unsent.at[x];
#endif
            worker[p].unsent.at[x] = 0
        }
        work_out_guards(p)
    }
    od
}

active [WORKERS] proctype learn() {
    byte p = _pid % WORKERS;
    do
    :: d_step {
        announced[OTHER(p)] ? news ->
        for (x : 0 .. POINTSTAMPS - 1) {
            worker[p].view.at[x] = worker[p].view.at[x] + news.at[x]
        }
        work_out_guards(p)
    }
    od
}

/*
 * Once no rule is enabled, no work is left, both workers know it, and each epoch has one result.
 * This step leads back to the state that it left, so it adds a transition and no state.
 */
active proctype finish() {
    do
    :: d_step {
        timeout ->
        for (x : 0 .. POINTSTAMPS - 1) {
            assert(outstanding.at[x] == 0);
            assert(worker[0].view.at[x] == 0 && worker[1].view.at[x] == 0)
        }
        for (u : 0 .. EPOCHS - 1) {
            assert(staged[ROUNDS % WORKERS] ?? [eval(u), eval(ROUNDS + 1)])
        }
        assert(len(staged[0]) + len(staged[1]) == EPOCHS)
    }
    od
}
