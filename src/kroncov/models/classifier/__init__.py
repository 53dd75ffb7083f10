"""Discriminant analysis for samples that are matrices."""

from kroncov.models.classifier.estimator import KroneckerClassifier

__all__ = ["KroneckerClassifier"]
