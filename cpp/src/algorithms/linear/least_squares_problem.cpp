#include "algorithms/linear/least_squares_problem.hpp"

#include "linalg/gram.hpp"
#include "simd/linalg.hpp"
#include "simd/types.hpp"

namespace mlx::classic::linear {

LossEvaluation LeastSquaresProblem::evaluate_loss(const std::vector<double>& weights) const {
  const std::size_t d = x.cols();
  // The sums are the d + 1 elements of the negative gradient, followed by the loss.
  const parallel::SumAccumulator totals = reduce_blocks(
      d + 2, [&](const simd::RowSlice& block, std::size_t first, double* factors, double* sums) {
        double outputs[kBlockRows];
        simd::get_linalg_kernels().gemv(block, weights.data(), outputs);
        for (std::size_t i = 0; i < block.n_rows; ++i) {
          const double residual = y(first + i, 0) - outputs[i] - weights[d] * bias;
          factors[i] *= residual;
          sums[d] += factors[i] * bias;
          sums[d + 1] += factors[i] * residual / 2;
        }
        simd::get_matrix_kernels<double>().add_weighted_rows(block, factors, sums);
      });
  return {totals.back(), {totals.begin(), totals.end() - 1}};
}

double LeastSquaresProblem::compute_curvature(const std::vector<double>& direction) const {
  return reduce_blocks(/*n_sums=*/1, [&](const simd::RowSlice& block, std::size_t /*first*/,
                                         const double* normalized_weights, double* sum) {
    double outputs[kBlockRows];
    simd::get_linalg_kernels().gemv(block, direction.data(), outputs);
    for (std::size_t i = 0; i < block.n_rows; ++i) {
      const double output = outputs[i] + direction.back() * bias;
      *sum += normalized_weights[i] * output * output;
    }
  })[0];
}

data::DenseMatrix LeastSquaresProblem::compute_hessian() const {
  return linalg::compute_weighted_gram(executor, x.rows(), x.cols() + 1,
                                       [&](std::size_t row, double* out) {
                                         data::copy_row(x, row, out, origin);
                                         out[x.cols()] = bias;
                                         return sample_weights[row] / sample_weights.total();
                                       });
}

}  // namespace mlx::classic::linear
