"""Generated stream graphs. Each has its text, and a naive evaluator that takes one item at a time.

The evaluator knows nothing of schedules, blocks or the product's code.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

MODULUS = 101


@dataclass
class Stream:
    text: str
    gain: Fraction
    """Items out for each item in."""
    start: Callable
    """Gives a function from one item to the items that it releases."""


def a_filter(rng, pop=None, push=None, may_peek=True):
    pop, push = pop or rng.randint(1, 3), push or rng.randint(1, 3)
    peek = pop + (rng.choice([0, 0, 1, 4]) if may_peek else 0)
    weights = [rng.randint(1, 9) for _ in range(peek)]
    is_stateful, delay = rng.random() < 0.3, rng.choice([0, 0, 0, 2])
    stated = "@Parallel" if not is_stateful and rng.random() < 0.3 else ""
    prework = f"prework push {delay} {{ push(7); push(8); }}" if delay else ""
    text = f"""{stated} ROLE int->int filter {{
        int[{peek}] w = {{{", ".join(map(str, weights))}}};
        int last;
        {prework}
        work pop {pop} push {push} peek {peek} {{
            int sum = last;
            for (int i = 0; i < {peek}; i++) sum += w[i] * peek(i);
            for (int i = 0; i < {push}; i++) {{
                if (sum % 2 == 0) push((sum + i) % {MODULUS}); else push(i);
            }}
            {f"last = sum % {MODULUS};" if is_stateful else ""}
            for (int i = 0; i < {pop}; i++) pop();
        }}
    }}"""

    def start():
        window, last, early = [], [0], [7, 8][:delay]

        def take(items):
            pushed = early.copy()
            early.clear()
            for item in items:
                window.append(item)
                if len(window) == peek:
                    total = last[0] + sum(w * x for w, x in zip(weights, window, strict=True))
                    pushed += [i if total % 2 else (total + i) % MODULUS for i in range(push)]
                    last[0] = total % MODULUS if is_stateful else 0
                    del window[:pop]
            return pushed

        return take

    return Stream(text, Fraction(push, pop), start)


def as_part(stream, role="add"):
    return stream.text.replace("ROLE", role)


def a_pipeline(rng, depth):
    parts = [a_stream(rng, depth - 1) for _ in range(rng.randint(1, 3))]
    gain = Fraction(1)
    for part in parts:
        gain *= part.gain

    def start():
        running = [part.start() for part in parts]

        def take(items):
            for part in running:
                items = part(items)
            return items

        return take

    return Stream(f"ROLE pipeline {{ {' '.join(map(as_part, parts))} }}", gain, start)


def round_robin(queues, weights):
    joined = []
    while all(len(queue) >= weight for queue, weight in zip(queues, weights, strict=True)):
        for queue, weight in zip(queues, weights, strict=True):
            joined += [queue.popleft() for _ in range(weight)]
    return joined


def a_split_join(rng, depth):
    parts = [a_stream(rng, depth - 1) for _ in range(rng.randint(1, 3))]
    duplicates = rng.random() < 0.5
    splits = [1 if duplicates else rng.randint(1, 3) for _ in parts]
    joins = [part.gain * split for part, split in zip(parts, splits, strict=True)]
    rounds = 1
    for each in joins:
        rounds *= (each * rounds).denominator
    joins = [int(each * rounds) for each in joins]
    split = "duplicate" if duplicates else f"roundrobin({', '.join(map(str, splits))})"
    text = f"""ROLE splitjoin {{
        split {split}; {" ".join(map(as_part, parts))}
        join roundrobin({", ".join(map(str, joins))});
    }}"""

    def start():
        running, ends, waiting = [part.start() for part in parts], [deque() for _ in parts], deque()

        def take(items):
            waiting.extend(items)
            for part, end in zip(running, ends, strict=True):
                end.extend(part(items if duplicates else []))
            while not duplicates and len(waiting) >= sum(splits):
                for part, end, split in zip(running, ends, splits, strict=True):
                    end.extend(part([waiting.popleft() for _ in range(split)]))
            return round_robin(ends, joins)

        return take

    return Stream(text, Fraction(sum(joins), rounds * (1 if duplicates else sum(splits))), start)


def a_feedback_loop(rng, depth):
    entering, returning, leaving, going_round = (rng.randint(1, 2) for _ in range(4))
    body = a_filter(rng, entering + returning, leaving + going_round)
    loop = a_filter(rng, going_round, returning)
    enqueued = [rng.randrange(MODULUS) for _ in range(20)]
    text = f"""ROLE feedbackloop {{
        join roundrobin({entering}, {returning}); {as_part(body, "body")} {as_part(loop, "loop")}
        split roundrobin({leaving}, {going_round});
        {" ".join(f"enqueue {item};" for item in enqueued)}
    }}"""

    def start():
        forward, backward = body.start(), loop.start()
        ends, waiting = [deque(), deque(enqueued)], deque()

        def take(items):
            ends[0].extend(items)
            ends[1].extend(backward([]))
            left = []
            while True:
                waiting.extend(forward(round_robin(ends, [entering, returning])))
                if len(waiting) < leaving + going_round:
                    return left
                left += [waiting.popleft() for _ in range(leaving)]
                ends[1].extend(backward([waiting.popleft() for _ in range(going_round)]))

        return take

    return Stream(text, Fraction(leaving, entering), start)


def a_stream(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return a_filter(rng)
    return rng.choice([a_pipeline, a_split_join, a_split_join, a_feedback_loop])(rng, depth)


def a_program(rng, depth=2):
    """Its text, and a function from all its input to all its output."""
    stream = rng.choice([a_pipeline, a_split_join])(rng, depth)

    def evaluate(items):
        take = stream.start()
        return [released for item in items for released in take([item])]

    return f"int->int pipeline Top {{ {as_part(stream)} }}", evaluate
