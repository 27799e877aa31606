// Checks the elements of a dense or sparse matrix, and builds every message about an invalid one.
// `name` is the matrix's name in those messages. A pass that reads all elements anyway may check
// its own results instead, and call a throw_* function if they are invalid.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>

#include "base/buffer.hpp"
#include "mlx/classic/errors.hpp"
#include "mlx/classic/matrix.hpp"
#include "parallel/executor.hpp"
#include "simd/statistics.hpp"

namespace mlx::classic::data {

/// The maximum magnitude of a value, and the minimum nonzero range of a matrix's values. Between
/// these bounds, squares neither underflow nor overflow, even summed over a whole matrix.
constexpr double kMaxAbsValue = 1e140, kMinSpread = 1e-140;
constexpr double kMaxFinite = std::numeric_limits<double>::max();

enum class NanPolicy : std::uint8_t {
  error,
  missing,          ///< NaN is a missing value.
  missing_partial,  ///< NaN is a missing value, but a row of only NaN is an error.
};

enum class ValueDomain : std::uint8_t {
  real,
  distance,  ///< At least 0.
  count,     ///< At least 0: a count or a category.
  binary,    ///< 0 or 1.
};

/// The values that a matrix or one of its columns may hold. The default is all finite values.
struct ValuePolicy {
  NanPolicy nan = NanPolicy::error;
  /// Infinity is valid only if this is infinite.
  double max_abs = kMaxFinite;
  ValueDomain domain = ValueDomain::real;

  double get_min_value() const { return domain == ValueDomain::real ? -max_abs : 0; }

  bool accepts_value(double value) const {
    if (std::isnan(value)) return nan != NanPolicy::error;
    if (domain == ValueDomain::binary) return value == 0 || value == 1;
    return value >= get_min_value() && value <= max_abs;
  }

  /// Whether it accepts all the values that `range` summarizes.
  bool accepts_range(const simd::ValueRange& range) const {
    if (range.has_missing && nan == NanPolicy::error) return false;
    if (domain == ValueDomain::binary)
      return range.min_value == 0 && range.max_value <= 1 && !range.has_non_integer;
    return range.min_value >= get_min_value() && range.max_value <= max_abs;
  }
};

/// Finite values whose squares cannot overflow.
constexpr ValuePolicy kBoundedValues{NanPolicy::error, kMaxAbsValue};

/// What infinity means among precomputed distances.
enum class InfinityPolicy : std::uint8_t { error, no_edge };

bool is_valid_row(MatrixView x, std::size_t row, const ValuePolicy& policy);
inline bool is_finite_row(MatrixView x, std::size_t row) {
  return is_valid_row(x, row, /*policy=*/{});
}
/// Whether the row is finite, with no magnitude above `max_abs`.
inline bool is_bounded_row(MatrixView x, std::size_t row, double max_abs) {
  return is_valid_row(x, row, {NanPolicy::error, std::min(max_abs, kMaxFinite)});
}
bool is_all_nan_row(MatrixView x, std::size_t row);

/// Throws InvalidArgument for `value`, which `policy` must reject.
[[noreturn]] void throw_invalid_value(const char* name, std::size_t row, std::size_t column,
                                      double value, const ValuePolicy& policy);

/// For a matrix that is known to hold an invalid element: throws for the first in row-major order,
/// so that the message does not depend on which thread detected one.
[[noreturn]] void throw_first_invalid_value(MatrixView x, const ValuePolicy& policy,
                                            const char* name = "X");
[[noreturn]] void throw_first_invalid_value(
    MatrixView x, const std::function<ValuePolicy(std::size_t column)>& get_policy,
    const char* name = "X");

/// For a matrix whose distances or sums of squares are not finite: throws with the cause.
[[noreturn]] void throw_out_of_range(parallel::Executor& executor, MatrixView x,
                                     const char* name = "X");

inline void check_value(const char* name, std::size_t row, std::size_t column, double value,
                        const ValuePolicy& policy) {
  if (!policy.accepts_value(value)) throw_invalid_value(name, row, column, value, policy);
}

/// Throws InvalidArgument for the first element in row-major order that `policy` rejects.
void check_values(parallel::Executor& executor, MatrixView x, const ValuePolicy& policy,
                  const char* name = "X");

inline void check_finite(parallel::Executor& executor, MatrixView x, const char* name = "X") {
  check_values(executor, x, /*policy=*/{}, name);
}

/// Rejects values whose squares may overflow, and rows of only NaN.
inline void check_max_abs(parallel::Executor& executor, MatrixView x, const char* name = "X") {
  check_values(executor, x, {NanPolicy::missing_partial, kMaxAbsValue}, name);
}

/// Rejects NaN and negative values.
inline void check_precomputed_distances(parallel::Executor& executor, MatrixView x,
                                        const char* name = "X",
                                        InfinityPolicy infinity = InfinityPolicy::error) {
  const double max_distance = infinity == InfinityPolicy::no_edge ? base::kInfinity : kMaxFinite;
  check_values(executor, x, {NanPolicy::error, max_distance, ValueDomain::distance}, name);
}

/// `y` must be dense and finite, with `row_count` rows.
void check_targets(parallel::Executor& executor, MatrixView y, std::size_t row_count);

/// Rejects a nonzero dense matrix all of whose squares may underflow. NaN is ignored.
void check_min_abs(parallel::Executor& executor, MatrixView x);

/// Rejects a column whose `variance` is near zero only because its squares underflow. `magnitude`
/// is that of its values.
void check_column_spread(double variance, double magnitude, std::size_t column);

/// Runs `work`, which throws if one of its results is not finite. An element of `x` that is not
/// finite is the likelier cause, so it is reported instead.
template <class Work>
void run_with_deferred_finite_check(parallel::Executor& executor, MatrixView x, const Work& work) {
  try {
    work();
  } catch (const InvalidArgument&) {
    check_finite(executor, x);
    throw;
  }
}

}  // namespace mlx::classic::data
