#include "algorithms/svm/smoothed_hinge_loss.hpp"

#include <numeric>
#include <utility>

#include "base/buffer.hpp"
#include "data/sparse.hpp"
#include "linalg/row_block.hpp"
#include "parallel/reduce.hpp"

namespace mlx::classic::svm {
namespace {

constexpr std::size_t kLossBlockRows = linalg::RowBlock::kMaxRows;

}  // namespace

SmoothedHingeLoss::SmoothedHingeLoss(parallel::Executor& executor, const LinearProblem& problem)
    : executor_(executor),
      problem_(problem),
      x_(problem.x),
      reduction_schedule_(parallel::make_reduction_schedule(
          x_.rows(), /*row_ns=*/5 + 0.5 * data::get_mean_row_nnz(x_),
          /*min_grain=*/
          std::size_t(256 + 8 * double(x_.cols()) / (1 + data::get_mean_row_nnz(x_))))),
      max_derivative_(problem.has_squared_loss() ? base::kInfinity : 1),
      shifted_violations_(x_.rows(), penalty_parameter_),
      violation_decreases_(x_.rows()) {}

template <class GetFactor>
std::vector<double> SmoothedHingeLoss::sum_scaled_rows(const GetFactor& get_factor) const {
  const std::size_t n_features = x_.cols();
  const parallel::SumAccumulator sums = parallel::parallel_reduce(
      executor_, reduction_schedule_, parallel::SumAccumulator(n_features + 1),
      [&](const parallel::Chunk& chunk, parallel::SumAccumulator& partial_sums) {
        linalg::RowBlock block(x_);
        for (std::size_t row = chunk.begin; row < chunk.end; executor_.check_cancellation(chunk)) {
          std::size_t rows[kLossBlockRows], n_rows = 0;
          double factors[kLossBlockRows];
          for (; row < chunk.end && n_rows < kLossBlockRows; ++row) {
            rows[n_rows] = row;
            factors[n_rows] = get_factor(row);
            n_rows += factors[n_rows] != 0 ? 1 : 0;
          }
          block.read({rows, n_rows});
          block.add_scaled_rows({factors, n_rows}, partial_sums.data());
          partial_sums[n_features] +=
              std::accumulate(factors, factors + n_rows, 0.0) * problem_.bias;
        }
      });
  return {sums.begin(), sums.end()};
}

std::vector<double> SmoothedHingeLoss::compute_gradient() const {
  return sum_scaled_rows([&](std::size_t row) {
    return -problem_.signed_costs[row] * compute_derivative(shifted_violations_[row]);
  });
}

std::vector<double> SmoothedHingeLoss::multiply_hessian(const std::vector<double>& vector) {
  set_direction(vector);
  return sum_scaled_rows([&](std::size_t row) {
    return is_active(row) ? problem_.signed_costs[row] * violation_decreases_[row] : 0;
  });
}

void SmoothedHingeLoss::set_direction(const std::vector<double>& direction) {
  executor_.for_each_chunk(
      parallel::ChunkSchedule(x_.rows(), /*iteration_ns=*/3 + 0.3 * data::get_mean_row_nnz(x_)),
      [&](const parallel::Chunk& chunk) {
        linalg::RowBlock block(x_);
        for (std::size_t first = chunk.begin; first < chunk.end; first += kLossBlockRows) {
          block.read(data::IndexView::range(first, std::min(kLossBlockRows, chunk.end - first)));
          block.gemv(direction.data(), &violation_decreases_[first]);
        }
        for (std::size_t row = chunk.begin; row < chunk.end; ++row)
          violation_decreases_[row] =
              (violation_decreases_[row] + direction.back() * problem_.bias) *
              std::copysign(penalty_parameter_, problem_.signed_costs[row]);
      });
}

double SmoothedHingeLoss::compute_value(double step_size) const {
  return executor_.parallel_sum(
      parallel::ChunkSchedule(x_.rows(), /*iteration_ns=*/1, /*max_grain=*/8192),
      [&](const parallel::Chunk& chunk) {
        double sum = 0;
        for (std::size_t row = chunk.begin; row < chunk.end; ++row) {
          const double u = shifted_violations_[row] - step_size * violation_decreases_[row];
          const double derivative = compute_derivative(u);
          // The integral of the clamped derivative from 0 to u.
          sum += get_cost(row) * derivative * (u - derivative / 2);
        }
        return sum / penalty_parameter_;
      });
}

void SmoothedHingeLoss::apply_step(double step_size) {
  executor_.for_each_chunk(
      parallel::ChunkSchedule(x_.rows(), /*iteration_ns=*/1, /*max_grain=*/8192),
      [&](const parallel::Chunk& chunk) {
        for (std::size_t row = chunk.begin; row < chunk.end; ++row)
          shifted_violations_[row] -= step_size * violation_decreases_[row];
      });
}

double SmoothedHingeLoss::update_multipliers() {
  // Each update multiplies rho by 4, until it exceeds 1e6.
  const double growth_factor = penalty_parameter_ < 1e6 ? 4 : 1;
  double max_violation = 0;
  multipliers_.resize(x_.rows());
  for (std::size_t row = 0; row < x_.rows(); ++row) {
    const double multiplier = compute_derivative(shifted_violations_[row]);
    const double previous = std::exchange(multipliers_[row], multiplier);
    if (get_cost(row) > 0)
      max_violation = std::max(max_violation, std::abs(multiplier - previous) / penalty_parameter_);
    shifted_violations_[row] = multiplier + growth_factor * (shifted_violations_[row] - previous);
  }
  penalty_parameter_ *= growth_factor;
  return max_violation;
}

}  // namespace mlx::classic::svm
