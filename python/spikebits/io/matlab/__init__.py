"""MATLAB files, versions 5 to 7.3."""

from .reader import read_matlab

__all__ = ["read_matlab"]
