"""Spikes in CSV, TSV and text files."""

from .files import read_text
from .folders import is_text_folder, read_text_folder

__all__ = ["is_text_folder", "read_text", "read_text_folder"]
