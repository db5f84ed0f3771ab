"""Recordings on disk to `Trials`."""

from .formats import read
from .inspection import Inspection, inspect
from .writing import write

__all__ = ["Inspection", "inspect", "read", "write"]
