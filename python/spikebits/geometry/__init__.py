"""The geometry of responses: maps of a distance matrix, and comparisons of two."""

from .scaling import mds
from .similarity import representational_similarity

__all__ = ["mds", "representational_similarity"]
