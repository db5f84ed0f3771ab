"""Many units to one table, and the files and printout of the command line."""

from .analysis import analyze

__all__ = ["analyze"]
