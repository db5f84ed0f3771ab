"""Whole studies to one table, and the files and printout of the command line."""

from .analysis import analyze
from .loading import Results, load_results

__all__ = ["Results", "analyze", "load_results"]
