// The regularization of a mixture's covariances. It depends only on the training data, so all
// restarts and all values of n_components have comparable likelihoods.
//
// A feature's *step* is its resolution: the typical difference between its adjacent values.
#pragma once

#include <cstddef>
#include <vector>

#include "data/sample_weights.hpp"
#include "mlx/classic/mixture.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::mixture {

struct VarianceFloor {
  /// A component's variance in this feature is clamped to at least this.
  double min_variance;
  /// A covariance counts as singular if this feature's Cholesky pivot is at most this.
  double min_pivot;
  /// The variance of a component that is initialized from a single sample.
  double initial_variance;
};

/// Returns one chunk's part of the subsample from which the floors are estimated. See
/// data::resample_chunk_rows.
std::vector<std::size_t> draw_floor_sample(const data::SampleWeights& weights,
                                           double preceding_weight, double total_weight);

/// One floor per feature. Estimating one requires a sort, which can cost more than EM does, so
/// where the options allow, a floor stays zero until a variance is low enough to need it.
class VarianceFloors {
 public:
  /// Borrows `x`. `sample_rows` are ascending indices into it, and `variances` are the features'
  /// variances over all training samples.
  VarianceFloors(parallel::Executor& executor, MatrixView x,
                 const std::vector<std::size_t>& sample_rows, Span<double> variances,
                 const MixtureOptions& options);

  const VarianceFloor& operator[](std::size_t feature) const {
    return is_spherical_ ? spherical_floor_ : floors_[feature];
  }

  /// Raises each variance in `params` to its feature's min_variance.
  void clamp_variances(parallel::Executor& executor, MixtureParams& params);

 private:
  bool prove_floor_inactive(std::size_t feature, double mean, double variance);
  void estimate_floors(parallel::Executor& executor, const std::vector<std::size_t>& features);
  void update_spherical_floor();

  MatrixView x_;
  /// The distinct sampled rows, and how often each was drawn.
  std::vector<std::size_t> rows_;
  std::vector<double> multiplicities_;
  std::vector<double> variances_;
  std::vector<VarianceFloor> floors_;
  /// An upper bound on each min_variance that has not been estimated, and 0 for the others.
  std::vector<double> pending_bounds_;
  bool is_spherical_;
  VarianceFloor spherical_floor_{};
};

}  // namespace mlx::classic::mixture
