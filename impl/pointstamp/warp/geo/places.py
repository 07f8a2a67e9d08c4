"""Named places: geocoding, its reverse, and snapping a noisy reading to the likeliest place."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import scipy  # Its parts are loaded only when they are used.

from pointstamp import InputError
from pointstamp.warp.geo.earth import check_places, in_space
from pointstamp.warp.geo.mercator import Floats, Integers

NO_PLACE = -1
REACH_IN_ACCURACIES = 5


class Places:
    """Places are numbered from 0. Of two that fit equally well, the more popular is taken."""

    def __init__(
        self, names: Sequence[str], lats: Floats, lons: Floats, popularity: Floats
    ) -> None:
        if not len(names):
            raise InputError("there are no places")
        check_places(lats, lons)
        if not (popularity > 0).all():
            raise InputError("each place's popularity must be above 0")
        self.names, self.lats, self.lons, self._popularity = names, lats, lons, popularity

    def named(self, text: str) -> int:
        """The place whose name has just these words, or else the shortest that has them all.

        Case, accents, punctuation and the order of the words do not matter.
        """
        postings = sorted((self._by_word.get(word, set()) for word in _words(text)), key=len)
        if not postings:
            return NO_PLACE
        return min(
            postings[0].intersection(*postings[1:]),
            key=lambda place: (len(_words(self.names[place])), -self._popularity[place], place),
            default=NO_PLACE,
        )

    def nearest(self, lats: Floats, lons: Floats) -> Integers:
        found: Integers = np.asarray(self._tree.query(in_space(lats, lons))[1], np.int64)
        return found

    def likeliest(self, lats: Floats, lons: Floats, accuracy: Floats) -> Integers:
        """By popularity, times the Gaussian likelihood of the reading's error."""
        if not (accuracy > 0).all():
            raise InputError("an accuracy must be above 0 m")
        readings = in_space(lats, lons)
        found = np.full(len(readings), NO_PLACE)
        reach = REACH_IN_ACCURACIES * accuracy
        for row, reading in enumerate(readings):
            near = self._tree.query_ball_point(reading, reach[row], return_sorted=True)
            if near:
                squares = ((self._tree.data[near] - reading) ** 2).sum(axis=1)
                scores = np.log(self._popularity[near]) - squares / (2 * accuracy[row] ** 2)
                found[row] = near[scores.argmax()]
        return found

    @cached_property
    def _tree(self) -> "scipy.spatial.KDTree":
        return scipy.spatial.KDTree(in_space(self.lats, self.lons))

    @cached_property
    def _by_word(self) -> dict[str, set[int]]:
        places: dict[str, set[int]] = {}
        for place, name in enumerate(self.names):
            for word in _words(name):
                places.setdefault(word, set()).add(place)
        return places


def _words(text: str) -> set[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(each for each in letters if not unicodedata.combining(each))
    return set(re.findall(r"\w+", re.sub("['\u2019]", "", plain)))
