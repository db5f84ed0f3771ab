"""Estimators of the information that responses carry."""

from .gain import identity_gain, timing_gain
from .metric import metric_information

__all__ = ["identity_gain", "metric_information", "timing_gain"]
