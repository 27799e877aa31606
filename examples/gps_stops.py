"""Finds the stops of a van in a GPS track with one position every ten seconds."""

import numpy as np
import pandas as pd

from mlx import plot
from mlx.cluster import DBSCAN, describe

# A synthetic track: the arrival and departure times, in minutes, at four locations.
waypoint_times = [0, 20, 30, 45, 55, 90, 100, 110]
waypoints = np.repeat(
    [(52.520, 13.405), (52.535, 13.440), (52.505, 13.470), (52.490, 13.420)], 2, 0
)
times = np.arange(0, 110, 1 / 6)
rng = np.random.default_rng(0)
track = pd.DataFrame(
    {
        "lat": np.interp(times, waypoint_times, waypoints[:, 0]) + rng.normal(0, 8e-5, len(times)),
        "lon": np.interp(times, waypoint_times, waypoints[:, 1]) + rng.normal(0, 12e-5, len(times)),
        "time": pd.date_range("2026-05-04 08:00", periods=len(times), freq="10s"),
    }
)

# A stop is at least 18 positions (three minutes) within 30 meters.
stops = DBSCAN(eps=30, min_samples=18, metric="great_circle").fit(track[["lat", "lon"]])
print(describe(track, stops.labels_, n_traits=0))
plot.clusters(stops, track[["lat", "lon"]], ("lon", "lat")).figure.savefig("stops.png")
