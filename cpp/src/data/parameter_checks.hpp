// Checks on the parameter arrays of probabilistic models. Each throws InvalidArgument with a
// message that calls the array `name`.
#pragma once

#include <cmath>
#include <cstddef>
#include <numeric>

#include "base/checks.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic::data {

/// Requires `expected_size` finite, nonnegative values with a positive sum. Returns the sum.
inline double check_unnormalized_probabilities(const char* name, Span<double> values,
                                               std::size_t expected_size) {
  base::check_argument(values.size() == expected_size, name, " must have shape (", expected_size,
                       ",), got (", values.size(), ",)");
  for (const double value : values) base::check_finite_at_least(name, value, 0);
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  base::check_argument(sum > 0 && std::isfinite(sum), name,
                       " must have a positive, finite sum, got ", sum);
  return sum;
}

/// Requires `expected_size` nonnegative values whose sum is within 1e-5 of 1.
inline void check_probabilities(const char* name, Span<double> values, std::size_t expected_size) {
  const double sum = check_unnormalized_probabilities(name, values, expected_size);
  base::check_argument(std::abs(sum - 1) <= 1e-5, name, " must sum to 1, got ", sum);
}

template <class Container>
void check_all_finite(const char* name, const Container& values) {
  for (const double value : values)
    base::check_argument(std::isfinite(value), name, " contains ", value,
                         ", expected finite values");
}

}  // namespace mlx::classic::data
