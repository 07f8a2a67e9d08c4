"""Flows built from recipes. A schedule file names `build`, with the recipe as its parameter."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import pointstamp as ps
from pointstamp_checker.scenario import Inputs, Outputs, Scenario
from pointstamp_checker.suite import recipes
from pointstamp_checker.suite.corners import AGAIN, DONE, Numbers, Sum
from pointstamp_checker.suite.recipes import Operator, Recipe

REFERENCE = f"{__name__}:build"


class Hold(ps.Vertex):
    """Keeps the records of all its ports until their time is complete."""

    def __init__(self) -> None:
        self.held: dict[ps.Time, list[int]] = {}

    def on_batch(self, port: int, batch: list[int], time: ps.Time) -> None:
        self.held.setdefault(time, []).extend(batch)
        self.notify_at(time, capability=self.release(time))

    def on_notify(self, time: ps.Time) -> None:
        self.send_batch(0, self.held.pop(time), self.release(time))

    def release(self, time: ps.Time) -> ps.Time:
        return time


class Delay(Hold):
    def release(self, time: ps.Time) -> ps.Time:
        return time.next_epoch()


class Drain(Hold):
    def on_batch(self, port: int, batch: list[int], time: ps.Time) -> None:
        super().on_batch(port, batch, time.end_of_loop())


class Greet(Hold):
    """Adds a record that no other record prompts."""

    def on_start(self, time: ps.Time) -> None:
        if self.context.worker == 0:
            self.on_batch(0, [1], time)


class Rounds(ps.Vertex):
    def on_batch(self, port: int, batch: list[int], time: ps.Time) -> None:
        self.send_batch(AGAIN if recipes.goes_round(time) else DONE, batch, time)


_VERTICES = {"hold": Hold, "delay": Delay, "drain": Drain, "greet": Greet}


def build(recipe: str) -> ps.Dataflow:
    flow = ps.Dataflow()
    _chain(json.loads(recipe), flow.input("numbers")).output("results")
    return flow


def _chain(recipe: Recipe, numbers: Numbers) -> Numbers:
    for operator in recipe:
        numbers = _add(operator, numbers)
    return numbers


def _add(operator: Operator, numbers: Numbers) -> Numbers:
    match operator:
        case ["exchange"]:
            return numbers.exchange(lambda number: number)
        case ["broadcast"]:
            return numbers.broadcast()
        case ["increment"]:
            return numbers.map(lambda number: number + 1)
        case ["filter"]:
            return numbers.filter(lambda number: number % 3)
        case ["distinct"]:
            return numbers.distinct()
        case ["sum"]:
            return numbers.exchange(lambda number: 0).apply(Sum)
        case ["fork", branch]:
            return numbers.apply(Hold, _chain(branch, numbers))
        case ["loop", body]:
            return numbers.iterate(lambda inside: _chain(body, inside).apply(Rounds, outputs=2))
        case [kind] if kind in _VERTICES:
            return numbers.apply(_VERTICES[kind])
    raise ps.FlowError(f"{operator!r} is not an operator of a generated flow")


def scenario(recipe: Recipe, workers: int, inputs: Inputs) -> Scenario:
    text = json.dumps(recipe)
    oracle = partial(_expected, recipe, workers)
    empty = Scenario(
        "generated", build(text), {}, workers, REFERENCE, {"recipe": text}, None, oracle
    )
    return empty.with_inputs(inputs)


def simpler(original: Scenario) -> Iterator[Scenario]:
    """If the scenario is a generated one, those that have one operator fewer."""
    if original.reference == REFERENCE:
        for recipe in recipes.simpler(json.loads(original.params["recipe"])):
            yield scenario(recipe, original.workers, original.inputs)


def _expected(recipe: Recipe, workers: int, inputs: Inputs) -> Outputs:
    fed = [(ps.Time(e), n) for e, numbers in enumerate(inputs["numbers"]) for n in numbers]
    results: dict[int, list[Any]] = {}
    for time, number in recipes.evaluate(recipe, fed, workers):
        results.setdefault(time.epoch, []).append(number)
    return {"results": results}
