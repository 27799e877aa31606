"""Pairwise distances, and metrics for clustering and classification."""

from mlx.metrics._agreement import (
    adjusted_rand_score,
    cluster_entropy,
    completeness_score,
    homogeneity_completeness_v_measure,
    homogeneity_score,
    normalized_mutual_info_score,
    purity_score,
    v_measure_score,
)
from mlx.metrics._confusion import accuracy_score, confusion_matrix
from mlx.metrics._pairwise import pairwise_distances
from mlx.metrics._validity import (
    calinski_harabasz_score,
    cluster_cohesion,
    cluster_separation,
    davies_bouldin_score,
    dbcv_score,
    dunn_score,
    silhouette_samples,
    silhouette_score,
)

__all__ = [
    "accuracy_score",
    "adjusted_rand_score",
    "calinski_harabasz_score",
    "cluster_cohesion",
    "cluster_entropy",
    "cluster_separation",
    "completeness_score",
    "confusion_matrix",
    "davies_bouldin_score",
    "dbcv_score",
    "dunn_score",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "normalized_mutual_info_score",
    "pairwise_distances",
    "purity_score",
    "silhouette_samples",
    "silhouette_score",
    "v_measure_score",
]
