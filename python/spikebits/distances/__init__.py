"""Distances between spike trains."""

from .edit import interval_distance, victor_purpura
from .filtered import van_rossum

__all__ = ["interval_distance", "van_rossum", "victor_purpura"]
