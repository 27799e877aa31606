// Bayes' rule, for any model that provides the joint log-likelihood log P(x, class).
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "data/row_tile.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/posterior.hpp"
#include "parallel/executor.hpp"
#include "simd/probability.hpp"

namespace mlx::classic::stats {

struct JointLogLikelihoodScorer {
  std::size_t n_classes;
  /// The estimated time to score one row.
  double row_ns;
  /// Validates the values of a tile, and writes its joint log-likelihoods. Must be thread-safe.
  std::function<void(data::RowTile&, const simd::ScoreTile&)> score_tile;
};

/// Sets the score of class c to class_constants[c] for every row.
void init_scores(const simd::ScoreTile& scores, const double* class_constants);

/// Returns the most probable class of each row. The lowest index wins ties.
std::vector<std::int32_t> predict_most_probable(parallel::Executor& executor, MatrixView x,
                                                const JointLogLikelihoodScorer& scorer);

/// Returns a matrix of shape (n_samples, n_classes) in the dtype of `x`, whose argmax agrees with
/// predict_most_probable: if rounding ties the most probable class with one of lower index, its
/// value is raised by one ulp.
Matrix compute_posterior_matrix(parallel::Executor& executor, MatrixView x,
                                const JointLogLikelihoodScorer& scorer, PosteriorOutput output);

/// Returns log P(x) for each row: the log-sum-exp of its joint log-likelihoods.
std::vector<double> compute_log_likelihoods(parallel::Executor& executor, MatrixView x,
                                            const JointLogLikelihoodScorer& scorer);

/// For a row none of whose joint log-likelihoods is finite.
[[noreturn]] void throw_log_likelihood_overflow();

}  // namespace mlx::classic::stats
