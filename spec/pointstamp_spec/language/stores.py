"""The operators that the rules of fencing add: on runs, stored objects and extents of a file."""

from dataclasses import dataclass
from typing import NamedTuple

from pointstamp_spec.language.operators import operator
from pointstamp_spec.language.terms import Sort

TRUTH, NUMBER, RUN = Sort.TRUTH, Sort.NUMBER, Sort.RUN
OBJECT, OBJECTS, EXTENT = Sort.OBJECT, Sort.OBJECTS, Sort.EXTENT


class ObjectName(NamedTuple):
    """Names an object by the run that writes it, and by the checkpoint of that run it is for."""

    run: int
    serial: int
    label: str = ""

    def __repr__(self) -> str:
        return f"object-{self.run}-{self.serial}{self.label and '-'}{self.label}"


Objects = frozenset[ObjectName]


@dataclass(frozen=True)
class Extent:
    """Some bytes, and the offset in the output file at which they belong."""

    offset: int = 0
    data: bytes = b""

    def __bool__(self) -> bool:
        return bool(self.offset or self.data)

    def __repr__(self) -> str:
        return f"{self.data!r}@{self.offset}"


# Numbers


@operator([], NUMBER, "0")
def nought() -> int:
    """The number zero."""
    return 0


@operator([NUMBER], NUMBER, "#1 + 1")
def one_more(number: int) -> int:
    """The next number."""
    return number + 1


@operator([NUMBER], NUMBER, "#1 - 1")
def one_less(number: int) -> int:
    """The number before."""
    return number - 1


@operator([NUMBER, NUMBER], NUMBER, "#1 - #2")
def difference(one: int, other: int) -> int:
    """The first number less the second, which may be negative."""
    return one - other


@operator([NUMBER, NUMBER], NUMBER, r"\max(#1, #2)")
def higher(one: int, other: int) -> int:
    """The higher of two numbers."""
    return max(one, other)


@operator([NUMBER, NUMBER], TRUTH, "#1 = #2")
def same_number(one: int, other: int) -> bool:
    """The numbers are equal."""
    return one == other


@operator([NUMBER, NUMBER], TRUTH, "#1 < #2")
def lower_than(one: int, other: int) -> bool:
    """The first number is lower than the second."""
    return one < other


@operator([NUMBER, NUMBER], TRUTH, r"#1 \geq #2")
def no_lower_than(one: int, other: int) -> bool:
    """The first number is at least the second."""
    return one >= other


@operator([TRUTH, TRUTH], TRUTH, r"#1 \lor #2")
def one_of(one: bool, other: bool) -> bool:
    """At least one of the claims is true."""
    return one or other


@operator([TRUTH, TRUTH], TRUTH, r"#1 \land #2")
def both(one: bool, other: bool) -> bool:
    """Both claims are true."""
    return one and other


# Runs


@operator([], RUN, "0")
def no_run() -> int:
    """The number before that of the first run."""
    return 0


@operator([RUN], RUN, "#1 + 1")
def next_run(run: int) -> int:
    """The run after this one."""
    return run + 1


@operator([RUN], RUN, "#1 - 1")
def previous_run(run: int) -> int:
    """The run before this one."""
    return run - 1


@operator([RUN, RUN], TRUTH, r"#1 \leq #2")
def no_newer_than(one: int, other: int) -> bool:
    """The first run is the second, or an older one."""
    return one <= other


# Objects


@operator([OBJECT, RUN], TRUTH, r"\mathrm{run}(#1) = #2")
def named_for(name: ObjectName, run: int) -> bool:
    """The object's name bears the run's number."""
    return name.run == run


@operator([OBJECT, RUN, NUMBER], TRUTH, r"(\mathrm{run}(#1), \mathrm{serial}(#1)) \leq (#2, #3)")
def named_by_then(name: ObjectName, run: int, serial: int) -> bool:
    """The object's name bears an older run's number, or this run's and at most this serial."""
    return (name.run, name.serial) <= (run, serial)


@operator([OBJECT, OBJECTS], TRUTH, r"#1 \in #2")
def listed_in(name: ObjectName, names: Objects) -> bool:
    """The object is one of the set."""
    return name in names


@operator([OBJECTS, OBJECT], OBJECTS, r"#1 \cup \{#2\}")
def with_object(names: Objects, name: ObjectName) -> Objects:
    """The set, and the object."""
    return names | {name}


@operator([OBJECTS, OBJECT], OBJECTS, r"#1 \setminus \{#2\}")
def without_object(names: Objects, name: ObjectName) -> Objects:
    """The set without the object."""
    return names - {name}


@operator(
    [OBJECTS, OBJECTS, OBJECTS, NUMBER],
    TRUTH,
    r"#1 \subseteq #2 \cup \{x \in #3 \mid \mathrm{serial}(x) > #4\}",
)
def drawn_from(names: Objects, kept: Objects, new: Objects, serial: int) -> bool:
    """Each object of the first set is in the second, or is in the third with a higher serial."""
    return all(name in kept or (name in new and name.serial > serial) for name in names)


# Extents


@operator([EXTENT], NUMBER, r"\mathrm{start}(#1)")
def start_of(extent: Extent) -> int:
    """The offset of the extent's first byte."""
    return extent.offset


@operator([EXTENT], NUMBER, r"\mathrm{end}(#1)")
def end_of(extent: Extent) -> int:
    """The offset after the extent's last byte."""
    return extent.offset + len(extent.data)


@operator([EXTENT, NUMBER], NUMBER, r"\mathrm{byte}(#1, #2)")
def byte_at(extent: Extent, offset: int) -> int:
    """The byte that the extent has for this offset in the file, or zero if it has none."""
    index = offset - extent.offset
    return extent.data[index] if 0 <= index < len(extent.data) else 0
