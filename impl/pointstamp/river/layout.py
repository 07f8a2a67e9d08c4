"""Which vertices a program needs, and where each of them runs."""

from dataclasses import dataclass
from enum import Enum
from zlib import crc32

from pointstamp import key_group
from pointstamp.river.program import Program
from pointstamp.river.queues import KEY_GROUPS, spread_key
from pointstamp.river.topology import Topology, Unit

_LONGEST_NAME = 48


class Mode(Enum):
    SINGLE = "on one worker"
    STATELESS = "a copy on each worker"
    KEYED = "a copy for each part of the keys"


@dataclass(frozen=True)
class Site:
    unit: Unit
    mode: Mode
    key: int
    """It runs on the worker that has this key. So do the splitter and joiner of keyed copies."""

    @property
    def name(self) -> str:
        """A checkpoint finds state by this name, so it has all that decides where that is."""
        title = "+".join(self.unit.names)
        if len(title) > _LONGEST_NAME:
            first, *others = self.unit.names
            title = f"{first}+{len(others)}#{crc32(title.encode()):08x}" if others else first
        return f"{title}@{'all' if self.mode is Mode.STATELESS else key_group(self.key)}"


def lay_out(program: Program) -> list[Site]:
    """Producers come first. Neighbours get near keys, so that few queues cross between workers."""
    arrangement = program.arrangement
    units = Topology(program).units(arrangement.fused)
    modes = [_mode(unit, program) for unit in units]
    leaders = {name: group[0] for group in arrangement.placed for name in group}
    homes = [next((leaders[n] for n in u.names if n in leaders), u.names[0]) for u in units]
    settled = (home for home, mode in zip(homes, modes, strict=True) if mode is not Mode.STATELESS)
    slots = dict.fromkeys(settled)
    keys = {home: spread_key(slot, len(slots)) for slot, home in enumerate(slots)}
    chosen = dict(arrangement.homes)
    keys |= {home: spread_key(chosen[home], KEY_GROUPS) for home in slots if home in chosen}
    return [
        Site(unit, mode, keys.get(home, 0))
        for unit, mode, home in zip(units, modes, homes, strict=True)
    ]


def _mode(unit: Unit, program: Program) -> Mode:
    if unit.names[0] not in program.arrangement.replicated:
        return Mode.SINGLE
    return Mode.STATELESS if unit.is_stateless else Mode.KEYED
