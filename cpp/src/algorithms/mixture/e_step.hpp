// The E-step: one pass that computes the responsibilities of the components for each sample, and
// accumulates the components' weighted moments. Responsibilities are stored for one block at a
// time.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "algorithms/mixture/component_scorer.hpp"
#include "base/random.hpp"
#include "data/row_source.hpp"
#include "data/row_tile.hpp"
#include "data/sample_weights.hpp"
#include "parallel/executor.hpp"
#include "simd/probability.hpp"
#include "simd/types.hpp"
#include "stats/moments.hpp"

namespace mlx::classic::mixture {

/// Writes the responsibilities for a tile, each multiplied by its row's weight. Returns the
/// weighted sum of the rows' log-likelihoods, or 0 if it computes none. `weights` has
/// simd::kRowTileSize elements, which are 0 beyond the last row. Must be thread-safe.
using ResponsibilityFunction =
    std::function<double(data::RowTile& tile, const simd::TransposedTile& transposed,
                         const double* weights, const simd::ScoreTile& responsibilities)>;

/// The posterior probabilities of the components. Borrows `scorer`.
ResponsibilityFunction make_posterior_responsibilities(const ComponentScorer& scorer);
/// Assigns row i entirely to component labels[i], or to component 0 if `labels` is empty. Borrows
/// `labels`.
ResponsibilityFunction make_hard_responsibilities(Span<std::int32_t> labels = {});
/// Uniform random numbers, normalized for each row.
ResponsibilityFunction make_random_responsibilities(base::Random random);

/// Returns the index of the nearest of `means`, of shape (n_components, n_features), for each row.
std::vector<std::int32_t> find_nearest_means(MatrixView x, const std::vector<double>& means,
                                             const Execution& execution);

/// The sums of an E-step, in which each sample has the weight SampleWeights::scaled.
struct EStepResult {
  stats::MomentAccumulator moments;
  double log_likelihood;
};

/// The result borrows `origins`, of shape (n_components, n_features). A weighted responsibility of
/// at most cutoffs[c] is skipped for component c.
EStepResult run_e_step(parallel::Executor& executor, const data::RowSource& rows,
                       const data::SampleWeights& weights,
                       const ResponsibilityFunction& compute_responsibilities,
                       stats::SecondMoments second_moments, const std::vector<double>& origins,
                       const std::vector<double>& cutoffs);

}  // namespace mlx::classic::mixture
