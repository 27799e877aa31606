"""Upgrades the parameters in files and pickles of earlier formats. The core upgrades the model."""

from typing import Any


def migrate_params(params: dict[str, Any], source_version: int) -> None:
    """Update `params` in place. This affects only later fits, never predictions."""
    # In format 1 the default was relative to each feature's variance. A number is now absolute.
    reg_covar = params.get("reg_covar")
    if source_version < 2 and isinstance(reg_covar, float) and reg_covar == 1e-6:
        params["reg_covar"] = "auto"
