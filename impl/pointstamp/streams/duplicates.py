"""The table of the ids that a receiver has applied, behind a Bloom filter."""

from collections.abc import Iterable

from rbloom import Bloom

_LEAST_CAPACITY = 1024
_FALSE_POSITIVES = 0.01


class DuplicateTable:
    """Every id up to the `horizon` counts as applied, and has been collected."""

    def __init__(self, horizon: int, ids: Iterable[int]) -> None:
        self.horizon = horizon
        self.ids = set(ids)
        self._build_filter()

    def __contains__(self, production_id: int) -> bool:
        if production_id <= self.horizon:
            return True
        return self.may_have(production_id) and production_id in self.ids

    def may_have(self, production_id: int) -> bool:
        """The filter's answer. For nearly all new ids it is no."""
        return production_id in self._filter

    def add(self, production_id: int) -> None:
        if production_id <= self.horizon:
            return
        self.ids.add(production_id)
        self._filter.add(production_id)
        self._room -= 1
        # Collected ids cannot be taken out of a filter, so a full one is replaced.
        if not self._room:
            self._build_filter()

    def collect(self, floor: int) -> None:
        if floor > self.horizon:
            self.horizon = floor
            self.ids = {each for each in self.ids if each > floor}

    def _build_filter(self) -> None:
        self._room = max(_LEAST_CAPACITY, len(self.ids))
        self._filter = Bloom(self._room + len(self.ids), _FALSE_POSITIVES)
        self._filter.update(self.ids)
