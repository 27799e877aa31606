// Trains a linear unit one sample at a time. Used by ADALINE and the perceptron.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.hpp"
#include "data/row_reader.hpp"
#include "data/sample_weights.hpp"
#include "mlx/classic/linear_units.hpp"
#include "parallel/executor.hpp"
#include "simd/neural.hpp"

namespace mlx::classic::linear {

void check_linear_unit_options(const LinearUnitOptions& options);

/// The rows of an epoch. Small integer weights repeat their rows, and other weights scale the
/// steps.
class EpochSampler {
 public:
  /// Borrows `weights` and `options`. `outlier_factors` is empty, or scales each row's steps.
  EpochSampler(const data::SampleWeights& weights, const LinearUnitOptions& options,
               std::vector<double> outlier_factors);

  /// The number of steps per epoch.
  std::size_t size() const { return rows_.size(); }
  /// The row's weight relative to the mean weight, or 1 if weights are repetitions, times its
  /// outlier factor.
  double get_step_factor(std::size_t row) const {
    return (weight_scale_ == 0 ? 1 : weights_[row] * weight_scale_) *
           (outlier_factors_.empty() ? 1 : outlier_factors_[row]);
  }
  /// The rows in the order of one epoch. `stream_id` selects the random stream of the shuffle.
  std::vector<std::size_t> sample_epoch(std::uint64_t stream_id) const;

 private:
  const data::SampleWeights& weights_;
  const LinearUnitOptions& options_;
  std::vector<double> outlier_factors_;
  std::vector<std::size_t> rows_;
  double weight_scale_ = 0;  ///< 0 if weights are repetitions.
};

/// Owns the arrays of a simd::LinearUnitState, whose output is weights.(x - origin) + intercept.
struct OnlineUnit {
  static constexpr std::size_t kMaxBlockRows = 16;

  OnlineUnit(std::size_t n_features, bool fit_intercept);
  OnlineUnit(const OnlineUnit&) = delete;
  OnlineUnit& operator=(const OnlineUnit&) = delete;

  /// Takes one step for each of `rows`, in blocks of `block_size` <= kMaxBlockRows. Before a block,
  /// it calls prepare_step(row, target, learning_rate) for each row, which sets the last two. After
  /// it, it calls record_error(row, error) for each row, and then finish_block().
  template <class PrepareStep, class RecordError, class FinishBlock>
  void run_epoch(parallel::Executor& executor, MatrixView x, const std::vector<std::size_t>& rows,
                 std::size_t block_size, const PrepareStep& prepare_step,
                 const RecordError& record_error, const FinishBlock& finish_block) {
    for (std::size_t first = 0; first < rows.size(); first += block_size) {
      if (first / block_size % 64 == 0) executor.check_cancellation();
      const std::size_t n_rows = std::min(block_size, rows.size() - first);
      const std::size_t prefetch_end = std::min(first + 2 * block_size, rows.size());
      for (std::size_t i = first + block_size; i < prefetch_end; ++i)
        data::prefetch_row(x, rows[i]);
      double targets[kMaxBlockRows], learning_rates[kMaxBlockRows], errors[kMaxBlockRows];
      for (std::size_t i = 0; i < n_rows; ++i)
        prepare_step(rows[first + i], targets[i], learning_rates[i]);
      x.dtype() == DType::float32
          ? train_block<float>(x, &rows[first], n_rows, targets, learning_rates, errors)
          : train_block<double>(x, &rows[first], n_rows, targets, learning_rates, errors);
      for (std::size_t i = 0; i < n_rows; ++i) record_error(rows[first + i], errors[i]);
      finish_block();
    }
  }

  /// Each is padded to a multiple of simd::kMaxLanes.
  base::Buffer<double> weights, velocity, origin, rate_scales;
  simd::LinearUnitState state;

 private:
  template <class T>
  void train_block(MatrixView x, const std::size_t* rows, std::size_t n_rows, const double* targets,
                   const double* learning_rates, double* errors) {
    const T* row_pointers[kMaxBlockRows];
    for (std::size_t i = 0; i < n_rows; ++i) row_pointers[i] = x.row<T>(rows[i]);
    simd::get_neural_kernels<T>().train_linear_unit(
        {row_pointers, n_rows, /*first_col=*/0, x.cols()}, targets, learning_rates, state, errors);
  }
};

}  // namespace mlx::classic::linear
