"""Gaussian mixtures."""

from mlx.mixture._classifier import GaussianMixtureClassifier
from mlx.mixture._mixture import GaussianMixture

__all__ = ["GaussianMixture", "GaussianMixtureClassifier"]
