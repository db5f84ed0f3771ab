"""Spiking models whose information about the stimulus is known."""

from .frozen_noise import FrozenNoiseModel, frozen_noise
from .latency_code import LatencyModel, latency
from .model import Model
from .phase_code import PhaseModel, phase
from .population_code import PopulationModel, population
from .rate_code import RateModel, labelled_line, null, rate
from .simulated_recording import recording

__all__ = [
    "FrozenNoiseModel",
    "LatencyModel",
    "Model",
    "PhaseModel",
    "PopulationModel",
    "RateModel",
    "frozen_noise",
    "labelled_line",
    "latency",
    "null",
    "phase",
    "population",
    "rate",
    "recording",
]
