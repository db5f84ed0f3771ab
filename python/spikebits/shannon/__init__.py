"""Entropy, information and divergences of discrete symbols, corrected for sampling bias."""
