"""How many bits neurons carry, at what temporal precision, and how far to trust the number."""

from . import simulate
from .results import Information, MetricInformation
from .runtime import TooLargeError, build_info, use_instruction_set
from .trials import Trials

__all__ = [
    "Information",
    "MetricInformation",
    "TooLargeError",
    "Trials",
    "build_info",
    "simulate",
    "use_instruction_set",
]
