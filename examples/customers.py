"""Segments customers with categorical features and missing values, then assigns new customers."""

import numpy as np
import pandas as pd

import mlx.classic
from mlx.cluster import KMedoids, choose_k, describe

rng = np.random.default_rng(0)


def generate_customers(n_customers):
    """Generate synthetic customers. A real application would read them from a file."""
    segment = rng.choice(3, n_customers, p=[0.5, 0.3, 0.2])
    frame = pd.DataFrame(
        {
            "age": rng.normal(np.take([24, 41, 67], segment), 5).round(),
            "spend": rng.lognormal(np.take([3, 5, 4], segment), 0.3).round(2),
            "plan": np.take(["free", "family", "basic"], segment),
            "channel": np.where(
                rng.random(n_customers) < 0.85, np.take(["app", "web", "phone"], segment), "shop"
            ),
        }
    )
    return frame.mask(rng.random(frame.shape) < [0.1, 0.1, 0, 0.05])


customers = generate_customers(2000)
choice = choose_k(customers, range(2, 5), KMedoids(metric="gower"), random_state=0)
print(choice, describe(customers, choice.model.labels_), sep="\n\n")
mlx.classic.save(choice.model, "segments.mlxc")

next_month = generate_customers(5)
next_month["segment"] = mlx.classic.load("segments.mlxc").predict(next_month)
print("", next_month, sep="\n")
