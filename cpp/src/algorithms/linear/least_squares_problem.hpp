// The passes over the data that a weighted least-squares fit needs. With a[i] = (x[i] - origin,
// bias) and sample weights s that are normalized to sum to 1, the loss of the weights w is
//
//   sum over i of s[i] * (y[i] - w.a[i])^2 / 2
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "data/dense_matrix.hpp"
#include "data/row_reader.hpp"
#include "data/sample_weights.hpp"
#include "parallel/reduce.hpp"

namespace mlx::classic::linear {

struct LossEvaluation {
  double loss = 0;
  std::vector<double> negative_gradient;
};

struct LeastSquaresProblem {
  static constexpr std::size_t kBlockRows = 32;

  /// Calls accumulate(block, first_row, normalized weights, sums) on blocks of the rows minus
  /// `origin`, and returns the `n_sums` totals. It may overwrite the normalized weights.
  template <class Accumulate>
  parallel::SumAccumulator reduce_blocks(std::size_t n_sums, const Accumulate& accumulate) const {
    return parallel::parallel_reduce(
        executor,
        parallel::make_reduction_schedule(x.rows(), /*row_ns=*/5 + double(x.cols()),
                                          /*min_grain=*/256),
        parallel::SumAccumulator(n_sums),
        [&](const parallel::Chunk& chunk, parallel::SumAccumulator& sums) {
          data::RowReader reader;
          for (std::size_t first = chunk.begin; first < chunk.end; first += kBlockRows) {
            const std::size_t n_rows = std::min(kBlockRows, chunk.end - first);
            double normalized_weights[kBlockRows];
            for (std::size_t i = 0; i < n_rows; ++i)
              normalized_weights[i] = sample_weights[first + i] / sample_weights.total();
            accumulate(reader.read_block(x, data::IndexView::range(first, n_rows), origin), first,
                       normalized_weights, sums.data());
            if (first / kBlockRows % 16 == 0) executor.check_cancellation(chunk);
          }
        });
  }

  LossEvaluation evaluate_loss(const std::vector<double>& weights) const;
  /// direction' H direction, where H is the Hessian of the loss.
  double compute_curvature(const std::vector<double>& direction) const;
  data::DenseMatrix compute_hessian() const;

  parallel::Executor& executor;
  MatrixView x, y;
  const data::SampleWeights& sample_weights;
  /// Empty means zero.
  std::vector<double> origin;
  /// The constant feature that is appended to each row: 1 with an intercept, and otherwise 0.
  double bias;
};

}  // namespace mlx::classic::linear
