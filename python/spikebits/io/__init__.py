"""Recordings on disk to `Trials`."""

from .formats import read

__all__ = ["read"]
