"""Clustering."""

from mlx.cluster._agglomerative import AgglomerativeClustering
from mlx.cluster._choose_k import Choice, choose_k
from mlx.cluster._dbscan import DBSCAN, suggest_eps
from mlx.cluster._dendrogram import Dendrogram, linkage
from mlx.cluster._describe import Description, describe
from mlx.cluster._divisive import DivisiveClustering
from mlx.cluster._feature_agglomeration import FeatureAgglomeration
from mlx.cluster._hdbscan import HDBSCAN
from mlx.cluster._kmeans import KMeans
from mlx.cluster._kmedoids import KMedoids
from mlx.cluster._minibatch_kmeans import MiniBatchKMeans
from mlx.cluster._optics import OPTICS

__all__ = [
    "DBSCAN",
    "HDBSCAN",
    "OPTICS",
    "AgglomerativeClustering",
    "Choice",
    "Dendrogram",
    "Description",
    "DivisiveClustering",
    "FeatureAgglomeration",
    "KMeans",
    "KMedoids",
    "MiniBatchKMeans",
    "choose_k",
    "describe",
    "linkage",
    "suggest_eps",
]
