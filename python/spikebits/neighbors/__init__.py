"""Exact nearest-neighbour search and range counting."""

from .coincidence import distinct_points
from .index import NeighborIndex

__all__ = ["NeighborIndex", "distinct_points"]
