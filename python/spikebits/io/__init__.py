"""Recordings on disk to `Trials`."""

from .formats import read
from .inspection import Inspection, inspect

__all__ = ["Inspection", "inspect", "read"]
