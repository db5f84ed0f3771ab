"""Estimators of the information that responses carry."""

from .direct import count_information, direct_information
from .gain import identity_gain, timing_gain
from .metric import metric_information
from .redundancy import redundancy
from .surrogate_test import surrogate_test
from .transfer import transfer_entropy, transfer_entropy_matrix

__all__ = [
    "count_information",
    "direct_information",
    "identity_gain",
    "metric_information",
    "redundancy",
    "surrogate_test",
    "timing_gain",
    "transfer_entropy",
    "transfer_entropy_matrix",
]
