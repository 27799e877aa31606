"""Selection of the number of clusters."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlx.classic._parameter_checks import Seed, check_choice, resolve_seed
from mlx.cluster._criteria import CRITERIA
from mlx.cluster._k_sweep import KSweep


@dataclass(frozen=True, repr=False)
class Choice:
    """The result of `choose_k`. Printing it shows the table of scores.

    Attributes
    ----------
    k : int
        The selected number of clusters.
    model : estimator
        The model with `k` clusters, fitted on all samples.
    criterion : str
        The criterion that selected `k`.
    scores : dict of str to ndarray of shape (n_ks,)
        The columns of the table, starting with "k". ``pandas.DataFrame(scores)`` converts it.
    sample_size : int or None
        The number of scored samples, or None if all were scored.
    """

    k: int
    model: Any
    criterion: str
    scores: dict[str, NDArray[Any]]
    sample_size: int | None

    def __repr__(self) -> str:
        columns = [
            [name, *(f"{value:.6g}" for value in values)] for name, values in self.scores.items()
        ]
        aligned_columns = [
            [text.rjust(max(map(len, column))) for text in column] for column in columns
        ]
        lines = ["  ".join(row) for row in zip(*aligned_columns, strict=True)]
        lines[1 + self.scores["k"].tolist().index(self.k)] += "  <-"
        sampling_note = f", on a sample of {self.sample_size:,} rows" if self.sample_size else ""
        return "\n".join([f"k = {self.k} by {self.criterion}{sampling_note}", *lines])


def choose_k(
    X: Any,
    ks: Iterable[int] = range(2, 11),
    estimator: Any = None,
    criterion: str = "silhouette",
    random_state: Seed = None,
    *,
    sample_size: int | None = 20_000,
) -> Choice:
    """Score each candidate number of clusters, and return the best with its fitted model.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The samples, in any form that `estimator` accepts.
    ks : iterable of int, default=range(2, 11)
        The candidate numbers of clusters.
    estimator : estimator, optional
        A clusterer with `n_clusters` or `n_components`, such as `KMedoids` or `GaussianMixture`. It
        is cloned. A hierarchical clusterer is fitted once and cut at each k. The default is
        `KMeans` with `n_init=10`, decreasing to 3 for large `n_samples`.
    criterion : str, default="silhouette"
        The rule that selects k:

        - "silhouette": the highest mean silhouette coefficient, in the estimator's metric.
        - "calinski_harabasz": the highest Calinski-Harabasz index.
        - "davies_bouldin": the lowest Davies-Bouldin index.
        - "gap": the smallest k whose gap statistic is within one standard error of the maximum.
          It also clusters 20 uniform reference data sets.
        - "bic": the lowest Bayesian information criterion. A mixture provides its own. Other
          clusters are modeled as spherical Gaussians of equal variance.
        - "elbow": the k at which the logarithm of the inertia lies farthest below its chord.

        Only the last three can score k = 1.
    random_state : int, RandomState or Generator, optional
        Seeds all random draws. Unless it is None, it overrides the estimator's `random_state`.
    sample_size : int or None, default=20_000
        The maximum number of samples that "silhouette" and "gap" score. The result reports any
        subsampling. None scores all samples.

    Returns
    -------
    Choice
        The selected k, its fitted model, and the scores of all candidates.

    Examples
    --------
    >>> from mlx.cluster import choose_k
    >>> choose_k([[0], [1], [10], [11], [30], [31]], [2, 3, 4], random_state=0)
    k = 3 by silhouette
    k  silhouette
    2    0.792045
    3    0.916489  <-
    4    0.614804
    """
    check_choice("criterion", criterion, tuple(CRITERIA))
    candidates = list(ks) if isinstance(ks, Iterable) else []
    if not candidates or not all(isinstance(k, Integral) and k >= 1 for k in candidates):
        raise ValueError(f"ks must be a non-empty iterable of positive integers, got {ks!r}")
    if sample_size is not None and not (
        isinstance(sample_size, Integral) and sample_size > max(candidates)
    ):
        raise ValueError(
            f"sample_size must be None or an integer above max(ks)={max(candidates)}, "
            f"got {sample_size!r}"
        )
    sweep = KSweep(
        X,
        np.unique(candidates).astype(np.int64),
        estimator,
        resolve_seed(random_state),
        override_random_state=random_state is not None,
    )
    result = CRITERIA[criterion](sweep, sample_size)
    k = int(sweep.ks[result.best_index])
    scores = {"k": sweep.ks} | result.scores
    return Choice(k, sweep.get_model(k), criterion, scores, result.sample_size)
