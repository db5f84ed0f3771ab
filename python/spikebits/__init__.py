"""How many bits neurons carry, at what temporal precision, and how far to trust the number."""

from . import plot, simulate
from .batch import analyze
from .distances import interval_distance, victor_purpura
from .information import metric_information
from .io import read
from .results import Information, MetricInformation
from .runtime import TooLargeError, build_info, use_instruction_set
from .trials import Trials

__all__ = [
    "Information",
    "MetricInformation",
    "TooLargeError",
    "Trials",
    "analyze",
    "build_info",
    "interval_distance",
    "metric_information",
    "plot",
    "read",
    "simulate",
    "use_instruction_set",
    "victor_purpura",
]
