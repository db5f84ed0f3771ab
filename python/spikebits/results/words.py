"""The result of counting words."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from ..arguments import Integers, frozen


@dataclass(frozen=True, eq=False, repr=False)
class WordCounts:
    """The distinct words of binned spike trains; ``len()`` is their number.

    Attributes
    ----------
    counts : ndarray of int
        How often each of `words` occurs.
    length, step : int
        The bins in a word, and from the start of one word to the next.
    """

    counts: Integers
    length: int
    step: int
    _decode: Callable[[], NDArray[Any]]

    @cached_property
    def words(self) -> NDArray[Any]:
        """The words in lexicographic order, decoded on first use.

        The shape is words × length for one sequence. Otherwise it is words × units ×
        length, ordered by the first unit's letters, then the second's, and so on.
        """
        return frozen(self._decode())

    def __len__(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        total = int(self.counts.sum())
        return f"<WordCounts: {len(self):,} distinct among {total:,} words of length {self.length}>"
