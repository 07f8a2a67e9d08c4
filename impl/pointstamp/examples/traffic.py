"""Traffic for the example ``linear-road``, with jams and accidents, in Linear Road's format."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from random import Random

import click

PEAK_VEHICLES = 51_000
"""On one expressway. They make 1,700 reports a second."""

_REPORT_EVERY = 30
_SEGMENT_FEET = 5280
_FEET_PER_REPORT = 44
"""At one mile an hour."""
_ENTRY_LANE, _EXIT_LANE = 0, 4
_ACCIDENT_EVERY, _ACCIDENT_REPORTS = 150, 7
_CHANCE_OF_LEAVING, _CHANCE_OF_ASKING = 0.03, 0.005


@dataclass(slots=True)
class _Vehicle:
    number: int
    direction: int
    position: int
    lane: int = _ENTRY_LANE
    stays_for: int = 0
    """How many more reports it will make from where it is."""


class _Expressway:
    """It is full from the start, and a vehicle enters for each that leaves."""

    def __init__(
        self, number: int, vehicles: int, segments: int, random: Random, serials: Iterator[int]
    ) -> None:
        self._number, self._random, self._serials = number, random, serials
        self._length = segments * _SEGMENT_FEET
        self._usual_speeds = [random.choice((20, 30, 40, 55, 70)) for _ in range(2 * segments)]
        self._by_second: list[list[_Vehicle]] = [[] for _ in range(_REPORT_EVERY)]
        for each in range(vehicles):
            self._by_second[each % _REPORT_EVERY].append(self._entering())

    def lines(self, second: int) -> Iterator[str]:
        vehicles = self._by_second[second % _REPORT_EVERY]
        if second % _ACCIDENT_EVERY == 1 and len(vehicles) > 1:
            self._crash(*self._random.sample(vehicles, 2))
        for place, vehicle in enumerate(vehicles):
            segment = vehicle.position // _SEGMENT_FEET
            usual = self._usual_speeds[2 * segment + vehicle.direction]
            speed = 0 if vehicle.stays_for else usual + self._random.randrange(-10, 11)
            yield (
                f"0,{second},{vehicle.number},{speed},{self._number},{vehicle.lane},"
                f"{vehicle.direction},{segment},{vehicle.position},-1,-1,-1,-1,-1,-1"
            )
            if self._random.random() < _CHANCE_OF_ASKING:
                query = next(self._serials)
                yield f"2,{second},{vehicle.number},-1,-1,-1,-1,-1,-1,{query},-1,-1,-1,-1,-1"
            if vehicle.lane == _EXIT_LANE:
                vehicles[place] = self._entering()
            else:
                self._drive(vehicle, speed)

    def _entering(self) -> _Vehicle:
        random = self._random
        return _Vehicle(next(self._serials), random.randrange(2), random.randrange(self._length))

    def _crash(self, one: _Vehicle, other: _Vehicle) -> None:
        other.direction, other.position = one.direction, one.position
        one.lane = other.lane = self._random.randint(1, 3)
        one.stays_for = other.stays_for = _ACCIDENT_REPORTS

    def _drive(self, vehicle: _Vehicle, speed: int) -> None:
        if vehicle.stays_for:
            vehicle.stays_for -= 1
            return
        position = vehicle.position + speed * _FEET_PER_REPORT * (1 - 2 * vehicle.direction)
        vehicle.position = min(max(position, 0), self._length - 1)
        leaves = vehicle.position != position or self._random.random() < _CHANCE_OF_LEAVING
        vehicle.lane = _EXIT_LANE if leaves else self._random.randint(1, 3)


def traffic(
    seconds: int,
    expressways: int = 1,
    vehicles: int = PEAK_VEHICLES,
    segments: int = 100,
    seed: int = 0,
) -> Iterator[list[str]]:
    """Each second's lines."""
    random, serials = Random(seed), count()
    roads = [_Expressway(each, vehicles, segments, random, serials) for each in range(expressways)]
    for second in range(seconds):
        yield [line for road in roads for line in road.lines(second)]


@click.command(help=__doc__)
@click.option("--seconds", default=300, type=click.IntRange(0))
@click.option("--expressways", default=1, type=click.IntRange(1))
@click.option("--vehicles", default=PEAK_VEHICLES, type=click.IntRange(1), help="On each.")
@click.option("--segments", default=100, type=click.IntRange(1))
@click.option("--seed", default=0)
def main(**options: int) -> None:
    for lines in traffic(**options):
        sys.stdout.writelines(f"{line}\n" for line in lines)


if __name__ == "__main__":
    main()
