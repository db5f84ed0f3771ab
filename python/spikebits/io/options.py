"""What the caller of `read` asked for."""

from __future__ import annotations

from dataclasses import dataclass

from ..arguments import Window
from ..trials.time_units import TimeUnit


@dataclass(frozen=True)
class ReadOptions:
    """The checked options that every reader takes. None means not stated."""

    label: str | None
    window: Window | None
    time_unit: TimeUnit
