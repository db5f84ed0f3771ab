"""Figures of spike trains and of estimates. Matplotlib loads when the first is drawn."""

from .binless import plot_binless_information
from .confusion import plot_confusion
from .direct import plot_direct_information
from .gain import plot_gain
from .metric import plot_metric_information
from .spike_raster import raster

__all__ = [
    "plot_binless_information",
    "plot_confusion",
    "plot_direct_information",
    "plot_gain",
    "plot_metric_information",
    "raster",
]
