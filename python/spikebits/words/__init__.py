"""Words: stretches of a binned spike train, taken as symbols."""

from .count import count_words

__all__ = ["count_words"]
