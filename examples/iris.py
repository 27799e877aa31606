"""Cluster Fisher's irises with k-means, and compare the clusters with the species."""

import numpy as np
from sklearn.datasets import load_iris

from mlx.cluster import KMeans

iris = load_iris()
model = KMeans(n_clusters=3, n_init=10, random_state=0).fit(iris.data)

sizes = np.bincount(model.labels_)
size_order = np.argsort(sizes)

print("size  center")
for cluster in size_order:
    print(f"{sizes[cluster]:4} ", *(f"{value:.6f}" for value in model.cluster_centers_[cluster]))

print("\nrows of each species in those clusters")
for species, name in enumerate(iris.target_names):
    counts = np.bincount(model.labels_[iris.target == species], minlength=3)
    print(f"{name:11}", "/".join(map(str, counts[size_order])))
