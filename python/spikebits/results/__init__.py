"""What estimators return."""

from .binless import BinlessInformation, BinlessTerms
from .compression import ContextTreeInformationRate, CrossEntropyRate, EntropyRate
from .direct import DirectInformation
from .estimate import Estimate, SpecificInformation
from .gain import InformationGain
from .geometry import Embedding, RepresentationalSimilarity
from .information import SIGNIFICANCE_LEVEL, Information
from .metric import MetricInformation
from .rate import InformationRate, SingleSpikeInformation
from .redundancy import Redundancy
from .surrogate import SurrogateTest
from .transfer import TransferEntropy, TransferEntropyMatrix
from .words import WordCounts

__all__ = [
    "SIGNIFICANCE_LEVEL",
    "BinlessInformation",
    "BinlessTerms",
    "ContextTreeInformationRate",
    "CrossEntropyRate",
    "DirectInformation",
    "Embedding",
    "EntropyRate",
    "Estimate",
    "Information",
    "InformationGain",
    "InformationRate",
    "MetricInformation",
    "Redundancy",
    "RepresentationalSimilarity",
    "SingleSpikeInformation",
    "SpecificInformation",
    "SurrogateTest",
    "TransferEntropy",
    "TransferEntropyMatrix",
    "WordCounts",
]
