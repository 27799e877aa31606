#include "data/validation.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/checks.hpp"
#include "data/shape_checks.hpp"
#include "data/sparse.hpp"

namespace mlx::classic::data {
namespace {

/// Converts `bound` to T, with clamping so that a finite bound stays finite.
template <class T>
T convert_bound(double bound) {
  constexpr double kMax = std::numeric_limits<T>::max();
  return T(std::isinf(bound) ? bound : std::clamp(bound, -kMax, kMax));
}

template <class T>
bool are_valid_values(const T* values, std::size_t count, const ValuePolicy& policy) {
  if (policy.domain == ValueDomain::binary)
    return std::all_of(values, values + count, [&](T x) { return policy.accepts_value(x); });
  const T min_value = convert_bound<T>(policy.get_min_value()),
          max_value = convert_bound<T>(policy.max_abs);
  T invalid = 0;  // no early exit and no integer flag, so that the loops vectorize
  if (policy.nan == NanPolicy::error) {
    for (std::size_t j = 0; j < count; ++j)
      invalid = values[j] >= min_value && values[j] <= max_value ? invalid : 1;
  } else {
    for (std::size_t j = 0; j < count; ++j)
      invalid = values[j] < min_value || values[j] > max_value ? 1 : invalid;
  }
  return invalid == 0;
}

/// The text that follows the element's position in the message.
std::string describe_violation(double value, const ValuePolicy& policy) {
  if (value < 0 && policy.domain == ValueDomain::distance)
    return base::format_message(": expected at least 0, got ", value);
  if (!std::isfinite(value)) return {};
  if (value < 0 && policy.domain == ValueDomain::count)
    return ". Negative values in data passed to this model are not counts or categories";
  if (std::abs(value) <= policy.max_abs) return ", which must be 0 or 1";
  return base::format_message(
      ", which is too large for its square to fit in float64; rescale it to below ", kMaxAbsValue);
}

/// Throws for the first element of `row` that get_policy(column) rejects, if there is one.
template <class GetPolicy>
void check_row_values(MatrixView x, std::size_t row, const GetPolicy& get_policy,
                      const char* name) {
  for_each_nonzero(x, row, [&](std::size_t column, double value) {
    check_value(name, row, column, value, get_policy(column));
  });
  if (get_policy(0).nan == NanPolicy::missing_partial && is_all_nan_row(x, row))
    base::throw_error(name, " contains only NaN at row ", row);
}

}  // namespace

bool is_all_nan_row(MatrixView x, std::size_t row) {
  if (x.is_sparse()) {
    const MatrixView entries = view_stored_values(x, row);
    return entries.cols() == x.cols() && is_all_nan_row(entries, /*row=*/0);
  }
  for (std::size_t column = 0; column < x.cols(); ++column) {
    if (!std::isnan(x(row, column))) return false;
  }
  return x.cols() > 0;
}

bool is_valid_row(MatrixView x, std::size_t row, const ValuePolicy& policy) {
  if (policy.nan == NanPolicy::missing_partial && is_all_nan_row(x, row)) return false;
  // A sparse row is checked as row 0 of a dense view of its stored values.
  if (x.is_sparse()) x = view_stored_values(x, std::exchange(row, 0));
  return x.dtype() == DType::float32 ? are_valid_values(x.row<float>(row), x.cols(), policy)
                                     : are_valid_values(x.row<double>(row), x.cols(), policy);
}

void throw_invalid_value(const char* name, std::size_t row, std::size_t column, double value,
                         const ValuePolicy& policy) {
  const bool is_negative_distance = value < 0 && policy.domain == ValueDomain::distance;
  const std::string description = is_negative_distance ? "a negative distance"
                                  : std::isnan(value)  ? "NaN"
                                  : std::isinf(value)  ? "infinity"
                                                       : base::format_message(value);
  base::throw_error(name, " contains ", description, " at row ", row, ", column ", column,
                    describe_violation(value, policy));
}

void throw_first_invalid_value(MatrixView x, const ValuePolicy& policy, const char* name) {
  throw_first_invalid_value(x, [&](std::size_t /*column*/) { return policy; }, name);
}

void throw_first_invalid_value(MatrixView x,
                               const std::function<ValuePolicy(std::size_t column)>& get_policy,
                               const char* name) {
  std::vector<ValuePolicy> policies(x.cols());
  for (std::size_t column = 0; column < x.cols(); ++column) policies[column] = get_policy(column);
  for (std::size_t row = 0; row < x.rows(); ++row)
    check_row_values(x, row, [&](std::size_t column) { return policies[column]; }, name);
  // The caller saw an invalid element, so another thread must have overwritten it since.
  base::throw_error(name, " changed while it was being read");
}

void throw_out_of_range(parallel::Executor& executor, MatrixView x, const char* name) {
  check_finite(executor, x, name);
  check_values(executor, x, kBoundedValues, name);
  // The elements are in range, but a transform or a weight has scaled them.
  base::throw_error(
      name, " has values too large for their squares to fit in float64; rescale it to below ",
      kMaxAbsValue);
}

void check_values(parallel::Executor& executor, MatrixView x, const ValuePolicy& policy,
                  const char* name) {
  const parallel::ChunkSchedule schedule(x.rows(), /*iteration_ns=*/2 + 0.3 * get_mean_row_nnz(x),
                                         /*max_grain=*/4096);
  // A contiguous chunk is scanned as one row, which is faster if there are few columns.
  const bool can_flatten = !x.is_sparse() && x.stride() == std::ptrdiff_t(x.cols()) &&
                           policy.nan != NanPolicy::missing_partial;
  // x.rows() means no invalid row. The extra element defines the minimum if there are no chunks.
  std::vector<std::size_t> first_invalid_rows(schedule.n_chunks() + 1, x.rows());
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    if (can_flatten && is_valid_row(MatrixView(x.row_bytes(chunk.begin), x.dtype(), /*rows=*/1,
                                               chunk.size() * x.cols(), /*stride=*/0),
                                    /*row=*/0, policy))
      return;
    std::size_t row = chunk.begin;
    while (row < chunk.end && is_valid_row(x, row, policy)) ++row;
    if (row < chunk.end) first_invalid_rows[chunk.index] = row;
  });
  const std::size_t row = *std::min_element(first_invalid_rows.begin(), first_invalid_rows.end());
  if (row < x.rows()) check_row_values(x, row, [&](std::size_t) { return policy; }, name);
}

void check_targets(parallel::Executor& executor, MatrixView y, std::size_t row_count) {
  base::check_argument(y.rows() == row_count, "y must have n_samples = ", row_count, " rows, got ",
                       y.rows());
  check_dense_nonempty(y, "y");
  check_finite(executor, y, "y");
}

void check_min_abs(parallel::Executor& executor, MatrixView x) {
  double max_abs = 0;
  for (std::size_t row = 0; row < x.rows() && max_abs < kMinSpread; ++row) {
    for (std::size_t j = 0; j < x.cols(); ++j) max_abs = std::max(max_abs, std::abs(x(row, j)));
    if (row % 1024 == 1023) executor.check_cancellation();
  }
  base::check_argument(
      max_abs == 0 || max_abs >= kMinSpread, "the maximum absolute value in X is ", max_abs,
      ", which is too small for its square to fit in float64; rescale it to above ", kMinSpread);
}

void check_column_spread(double variance, double magnitude, std::size_t column) {
  // Two distinct doubles above kMinMagnitude differ by more than kMinSpread.
  constexpr double kMinMagnitude = kMinSpread * 1e20;
  base::check_argument(
      variance >= kMinSpread * kMinSpread || magnitude == 0 || magnitude >= kMinMagnitude,
      "column ", column, " of X has the magnitude ", magnitude,
      ", which is too small for its variance to fit in float64; rescale it to above ",
      kMinMagnitude);
}

}  // namespace mlx::classic::data
