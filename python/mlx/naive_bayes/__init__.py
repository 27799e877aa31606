"""Naive Bayes classifiers."""

from mlx.naive_bayes._counted import BernoulliNB, MultinomialNB
from mlx.naive_bayes._gaussian import GaussianNB
from mlx.naive_bayes._labelled import CategoricalNB, MixedNB

__all__ = ["BernoulliNB", "CategoricalNB", "GaussianNB", "MixedNB", "MultinomialNB"]
