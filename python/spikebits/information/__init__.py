"""Estimators of the information that responses carry."""

from .metric import metric_information

__all__ = ["metric_information"]
