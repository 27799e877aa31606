// The validated training data of a mixture, and the M-step. For responsibilities r, sample weights
// w and n[c] = sum over i of w[i] * r[i][c], that is
//
//   weight[c]     = n[c] / sum over i of w[i]
//   mean[c]       = sum over i of w[i] * r[i][c] * x[i] / n[c]
//   covariance[c] = sum over i of w[i] * r[i][c] * (x[i] - mean[c]) (x[i] - mean[c])^T / n[c],
//
// followed by the regularization of variance_floors.hpp.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "algorithms/mixture/e_step.hpp"
#include "algorithms/mixture/variance_floors.hpp"
#include "data/row_source.hpp"
#include "data/sample_weights.hpp"
#include "mlx/classic/mixture.hpp"
#include "parallel/executor.hpp"
#include "stats/moments.hpp"

namespace mlx::classic::mixture {

/// Borrows the executor, the samples, their weights and the options.
class MixtureProblem {
 public:
  /// Validates the arguments. If `floors` is null, they are estimated from `x`.
  MixtureProblem(parallel::Executor& executor, MatrixView x, const MixtureOptions& options,
                 Span<double> sample_weight, std::shared_ptr<VarianceFloors> floors = nullptr);
  /// For distributed samples, of which `floor_sample` holds those that draw_floor_sample selected.
  /// `variances` are those of the features. Only run_distributed_m_step may be called.
  MixtureProblem(parallel::Executor& executor, const MixtureOptions& options,
                 MatrixView floor_sample, Span<double> variances);
  MixtureProblem(const MixtureProblem&) = delete;

  MatrixView x() const { return rows_.matrix(); }
  const data::SampleWeights& weights() const { return weights_; }
  /// The largest absolute value in x().
  double max_abs() const { return max_abs_; }
  const std::shared_ptr<VarianceFloors>& floors() const { return floors_; }

  /// Returns components of equal weight and minimal variance, without precisions_cholesky. They are
  /// centered on `means`, or on the mean of the samples if `means` is empty.
  MixtureParams make_point_components(std::vector<double> means = {}) const;

  /// Runs the E-step and the M-step, which updates all of `params` except precisions_cholesky. An
  /// empty component keeps its mean. Returns the mean log-likelihood that the E-step computed.
  double estimate_params(const ResponsibilityFunction& compute_responsibilities,
                         MixtureParams& params) const;

  /// Updates all of `params` from `moments`, whose origins are params.means and whose total weights
  /// sum to 1.
  void run_distributed_m_step(const stats::MomentAccumulator& moments, MixtureParams& params) const;

  /// Sets precisions_cholesky. First raises the diagonal of any covariance that is singular.
  void factorize_covariances(MixtureParams& params) const;

  /// Adds the automatic floors to each covariance matrix whose variance is below them in a
  /// direction that is not a feature axis. Not for use during EM, whose likelihood it could lower.
  void regularize_near_singular_covariances(MixtureParams& params) const;

 private:
  double get_reg_covar() const { return options_.reg_covar.value_or(0); }
  stats::SecondMoments get_required_moments() const;
  /// False if the component's origin is so far from its mean that a variance lost many digits.
  bool has_accurate_variances(const stats::MomentAccumulator& moments, std::size_t component) const;
  void update_weights_and_covariances(const stats::MomentAccumulator& moments,
                                      const std::vector<double>& origins,
                                      MixtureParams& params) const;
  void estimate_covariance(const stats::MomentAccumulator& moments, std::size_t component,
                           double* covariance) const;
  void estimate_tied_covariance(const stats::MomentAccumulator& moments,
                                const std::vector<double>& origins, double* covariance) const;
  /// Adds twice `min_pivots` to the diagonal of a covariance that has a pivot at or below them.
  void factorize_covariances(MixtureParams& params, const std::vector<double>& min_pivots) const;

  parallel::Executor& executor_;
  const MixtureOptions& options_;
  const data::SampleWeights weights_;
  const data::RowSource rows_;
  const std::size_t n_features_;
  /// The sum of SampleWeights::scaled.
  const double total_weight_;
  double max_abs_ = 0;
  std::vector<double> data_mean_;
  std::shared_ptr<VarianceFloors> floors_;
  /// The moments of all samples about data_mean_. If set, a tied covariance is computed as the
  /// total covariance minus the covariance of the means. It is set only if the floors are far above
  /// the rounding error of that difference.
  std::optional<stats::MomentAccumulator> total_moments_;
};

}  // namespace mlx::classic::mixture
