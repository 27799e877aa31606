// The variance floor that a feature's resolution implies.
#pragma once

#include <algorithm>
#include <cmath>

namespace mlx::classic::stats {

/// Rounding to multiples of `step` adds a uniform error of this variance.
inline double compute_quantization_variance(double step) { return step * step / 12; }

/// False if `upper` exceeds `lower` by no more than rounding error, as 0.1 + 0.2 exceeds 0.3.
inline bool exceeds_rounding_error(double lower, double upper) {
  return upper - lower > 0x1p-51 * std::max(std::abs(lower), std::abs(upper));
}

}  // namespace mlx::classic::stats
