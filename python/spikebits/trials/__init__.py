"""The container of spike trains."""

from .container import Trials, TrialsLike, as_trials

__all__ = ["Trials", "TrialsLike", "as_trials"]
