"""What estimators return."""

from .gain import InformationGain
from .information import SIGNIFICANCE_LEVEL, Information
from .metric import MetricInformation

__all__ = ["SIGNIFICANCE_LEVEL", "Information", "InformationGain", "MetricInformation"]
