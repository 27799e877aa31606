"""Finds recurring patterns in a year of hourly ocean current fields, and imputes missing values."""

import numpy as np

from mlx.maps import SelfOrganizingMap

N_HOURS, NOISE = 8760, 0.2
rng = np.random.default_rng(0)

# A field is the eastward and northward velocity on a 12 x 12 grid.
y, x = np.mgrid[-1:1:12j, -1:1:12j]
fields = {
    "gyre": (-y, x),
    "eastward jet": (1.5 * np.exp(-4 * y**2), 0 * y),
    "outflow": (x, y),
    "southward drift": (0 * x, 0 * y - 0.8),
}
patterns = np.array([np.ravel(field) for field in fields.values()])

# A pattern lasts 48 hours on average. 25% of the grid points are missing, and 1% of whole fields.
pattern_indices = rng.integers(len(patterns), size=N_HOURS)[np.cumsum(rng.random(N_HOURS) < 1 / 48)]
X_complete = patterns[pattern_indices] + rng.normal(0, NOISE, (N_HOURS, patterns.shape[1]))
is_missing = np.tile(rng.random((N_HOURS, x.size)) < 0.25, 2) | (rng.random((N_HOURS, 1)) < 0.01)
X_observed = np.where(is_missing, np.nan, X_complete)

som = SelfOrganizingMap((3, 4)).fit(X_observed)

correlations = np.corrcoef(patterns, som.prototypes_)[: len(patterns), len(patterns) :]
best_units, best_correlations = correlations.argmax(axis=1), correlations.max(axis=1)
for name, unit, correlation in zip(fields, best_units, best_correlations, strict=True):
    print(f"{name:16} is unit {unit:2}, with a correlation of {correlation:.3f}")

is_imputed = is_missing & (som.labels_ >= 0)[:, None]
imputation_error = np.std((som.impute(X_observed) - X_complete)[is_imputed])
print(f"error of the imputed values: {imputation_error:.3f} (the noise alone is {NOISE})")

# Forecasting is also imputation: predict the eastern half of each field from the western half.
is_east = np.tile(x.ravel() > 0, 2)
forecast_error = np.std(
    (som.impute(np.where(is_east, np.nan, X_complete)) - X_complete)[:, is_east]
)
print(f"error in the east, from the west: {forecast_error:.3f}")
