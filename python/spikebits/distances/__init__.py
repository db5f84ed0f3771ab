"""Distances between spike trains."""

from .edit import interval_distance, victor_purpura

__all__ = ["interval_distance", "victor_purpura"]
