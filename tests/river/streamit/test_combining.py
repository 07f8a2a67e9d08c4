import math
import random

import numpy as np

from tests.river.streamit.running import outputs_of, program_of

MIX = """
float->float filter Mix(int take, int give, int ahead, float seed) {
    work pop take push give peek take + ahead {
        for (int j = 0; j < give; j++) {
            float sum = 0;
            for (int i = 0; i < take + ahead; i++) sum += peek(i) * cos(seed * (i + 3 * j));
            push(sum);
        }
        for (int i = 0; i < take; i++) pop();
    }
}"""


def a_mix(rng, take, give):
    return f"add Mix({take}, {give}, {rng.choice([0, 2, 7])}, {rng.random()});"


def a_linear_program(rng):
    takes, gives = ([rng.randint(1, 3) for _ in range(3)] for _ in range(2))
    split = f"roundrobin{tuple(takes)}"
    if rng.random() < 0.5:
        split, takes = "duplicate", takes[:1] * 3
    branches = " ".join(a_mix(rng, *rates) for rates in zip(takes, gives, strict=True))
    return f"""{MIX} float->float pipeline Top {{
        {a_mix(rng, rng.randint(1, 2), rng.randint(1, 2))}
        add splitjoin {{ split {split}; {branches} join roundrobin{tuple(gives)}; }}
        {a_mix(rng, rng.choice([1, sum(gives), sum(gives)]), 1)}
    }}"""


def test_a_combined_part_gives_as_many_items_and_the_same():
    combined = 0
    for seed in range(10):
        rng = random.Random(seed)
        text = a_linear_program(rng)
        items = [rng.gauss(0, 1) for _ in range(rng.randrange(100, 120))]
        items[90] = rng.choice([0.0, math.nan, math.inf])
        epochs = (items[:3], items[3:60], items[60:])
        apart = outputs_of(text, *epochs, combine="false")
        np.testing.assert_allclose(outputs_of(text, *epochs), apart, atol=1e-9)
        combined += any(".." in operator.name for operator in program_of(text).operators)
    assert combined >= 5
