"""A study's results as one self-contained web page."""

from . import records
from .page import write_report

__all__ = ["records", "write_report"]
