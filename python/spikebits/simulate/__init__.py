"""Spiking models whose information about the stimulus is known."""

from .latency_code import LatencyModel, latency
from .model import Model
from .phase_code import PhaseModel, phase
from .population_code import PopulationModel, population
from .rate_code import RateModel, labelled_line, null, rate
from .simulated_recording import recording

__all__ = [
    "LatencyModel",
    "Model",
    "PhaseModel",
    "PopulationModel",
    "RateModel",
    "labelled_line",
    "latency",
    "null",
    "phase",
    "population",
    "rate",
    "recording",
]
