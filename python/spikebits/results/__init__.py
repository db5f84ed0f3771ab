"""What estimators return."""

from .information import SIGNIFICANCE_LEVEL, Information
from .metric import MetricInformation

__all__ = ["SIGNIFICANCE_LEVEL", "Information", "MetricInformation"]
