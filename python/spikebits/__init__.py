"""How many bits neurons carry, at what temporal precision, and how far to trust the number."""

from . import plot, simulate, surrogates
from .batch import analyze
from .distances import interval_distance, van_rossum, victor_purpura
from .geometry import mds, representational_similarity
from .information import identity_gain, metric_information, redundancy, surrogate_test, timing_gain
from .io import read
from .results import (
    Embedding,
    Information,
    InformationGain,
    MetricInformation,
    Redundancy,
    RepresentationalSimilarity,
    SurrogateTest,
    WordCounts,
)
from .runtime import TooLargeError, build_info, use_instruction_set
from .trials import Trials
from .words import count_words

__all__ = [
    "Embedding",
    "Information",
    "InformationGain",
    "MetricInformation",
    "Redundancy",
    "RepresentationalSimilarity",
    "SurrogateTest",
    "TooLargeError",
    "Trials",
    "WordCounts",
    "analyze",
    "build_info",
    "count_words",
    "identity_gain",
    "interval_distance",
    "mds",
    "metric_information",
    "plot",
    "read",
    "redundancy",
    "representational_similarity",
    "simulate",
    "surrogate_test",
    "surrogates",
    "timing_gain",
    "use_instruction_set",
    "van_rossum",
    "victor_purpura",
]
