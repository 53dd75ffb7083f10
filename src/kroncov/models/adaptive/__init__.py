"""BFCM, corrected as far as held-out entries support."""

from kroncov.models.adaptive.estimator import PARTS, AdaptiveKronecker

__all__ = ["PARTS", "AdaptiveKronecker"]
