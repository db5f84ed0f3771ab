"""How many bits neurons carry, at what temporal precision, and how far to trust the number."""

from . import plot, simulate, surrogates
from .batch import analyze
from .compression import (
    context_tree_information_rate,
    cross_entropy_distances,
    cross_entropy_rate,
    entropy_rate,
)
from .distances import interval_distance, van_rossum, victor_purpura
from .geometry import mds, representational_similarity
from .information import identity_gain, metric_information, redundancy, surrogate_test, timing_gain
from .io import read
from .results import (
    ContextTreeInformationRate,
    CrossEntropyRate,
    DiscreteEstimate,
    Embedding,
    EntropyRate,
    Information,
    InformationGain,
    MetricInformation,
    Redundancy,
    RepresentationalSimilarity,
    SpecificInformation,
    SurrogateTest,
    WordCounts,
)
from .runtime import TooLargeError, build_info, use_instruction_set
from .shannon import (
    bin_values,
    conditional_entropy,
    conditional_information,
    cross_entropy,
    entropy,
    jensen_shannon_divergence,
    joint_entropy,
    kl_divergence,
    mutual_information,
    specific_information,
    specific_surprise,
    stimulus_specific_information,
    unseen_symbols,
)
from .trials import Trials
from .words import count_words

__all__ = [
    "ContextTreeInformationRate",
    "CrossEntropyRate",
    "DiscreteEstimate",
    "Embedding",
    "EntropyRate",
    "Information",
    "InformationGain",
    "MetricInformation",
    "Redundancy",
    "RepresentationalSimilarity",
    "SpecificInformation",
    "SurrogateTest",
    "TooLargeError",
    "Trials",
    "WordCounts",
    "analyze",
    "bin_values",
    "build_info",
    "conditional_entropy",
    "conditional_information",
    "context_tree_information_rate",
    "count_words",
    "cross_entropy",
    "cross_entropy_distances",
    "cross_entropy_rate",
    "entropy",
    "entropy_rate",
    "identity_gain",
    "interval_distance",
    "jensen_shannon_divergence",
    "joint_entropy",
    "kl_divergence",
    "mds",
    "metric_information",
    "mutual_information",
    "plot",
    "read",
    "redundancy",
    "representational_similarity",
    "simulate",
    "specific_information",
    "specific_surprise",
    "stimulus_specific_information",
    "surrogate_test",
    "surrogates",
    "timing_gain",
    "unseen_symbols",
    "use_instruction_set",
    "van_rossum",
    "victor_purpura",
]
