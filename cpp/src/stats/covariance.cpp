#include "stats/covariance.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "base/checks.hpp"
#include "data/row_hash.hpp"
#include "data/validation.hpp"
#include "linalg/gram.hpp"

namespace mlx::classic::stats {
namespace {

/// The samples of positive weight minus the feature means. They are sorted by weight and hash, so
/// that sums over them do not depend on the order of the rows of `x`.
class CenteredSamples {
 public:
  CenteredSamples(parallel::Executor& executor, MatrixView x, const data::SampleWeights& weights)
      : x_(x), weights_(weights), rows_(weights.find_positive_rows()), mean_offsets_(x.cols()) {
    const base::Buffer<std::size_t> hashes = data::hash_rows(executor, x);
    std::sort(rows_.begin(), rows_.end(), [&](std::size_t a, std::size_t b) {
      return std::pair(weights[a], hashes[a]) > std::pair(weights[b], hashes[b]);
    });
    const double total_weight = weights.total() * weights.scale();
    degrees_of_freedom_ = total_weight - std::min(weights.min_positive(), 1.0) * weights.scale();
    for (std::size_t i = 0; i < size(); ++i) {
      for (std::size_t j = 0; j < x.cols(); ++j)
        mean_offsets_[j] += weights.scaled(rows_[i]) * get_offset(i, j);
      if (i % 1024 == 0) executor.check_cancellation();
    }
    for (double& offset : mean_offsets_) offset /= total_weight;
  }

  std::size_t size() const { return rows_.size(); }

  /// Writes sample `i` to `centered`, and returns its weight divided by the degrees of freedom.
  double read_sample(std::size_t i, double* centered) const {
    for (std::size_t j = 0; j < x_.cols(); ++j) centered[j] = get_offset(i, j) - mean_offsets_[j];
    return degrees_of_freedom_ > 0 ? weights_.scaled(rows_[i]) / degrees_of_freedom_ : 0;
  }

 private:
  /// The difference from the first sample, in which an offset common to all samples cancels
  /// exactly.
  double get_offset(std::size_t i, std::size_t j) const {
    return x_(rows_[i], j) - x_(rows_[0], j);
  }

  MatrixView x_;
  const data::SampleWeights& weights_;
  std::vector<std::size_t> rows_;
  std::vector<double> mean_offsets_;
  double degrees_of_freedom_;
};

}  // namespace

data::DenseMatrix compute_covariance(parallel::Executor& executor, MatrixView x,
                                     const data::SampleWeights& weights) {
  const CenteredSamples samples(executor, x, weights);
  return linalg::compute_weighted_gram(
      executor, samples.size(), x.cols(),
      [&](std::size_t i, double* centered) { return samples.read_sample(i, centered); });
}

std::vector<double> compute_variances(parallel::Executor& executor, MatrixView x,
                                      const data::SampleWeights& weights) {
  const CenteredSamples samples(executor, x, weights);
  std::vector<double> centered(x.cols()), variances(x.cols()), max_deviations(x.cols());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double weight = samples.read_sample(i, centered.data());
    for (std::size_t j = 0; j < x.cols(); ++j) {
      variances[j] += weight * centered[j] * centered[j];
      max_deviations[j] = std::max(max_deviations[j], std::abs(centered[j]));
    }
    if (i % 1024 == 0) executor.check_cancellation();
  }
  for (std::size_t j = 0; j < x.cols(); ++j) {
    const bool underflows = max_deviations[j] > 0 && max_deviations[j] < data::kMinSpread;
    base::check_argument(std::isfinite(variances[j]) && !underflows, "the variance of column ", j,
                         " is outside the range of float64: its values differ from their mean by "
                         "up to ",
                         max_deviations[j], "; rescale it");
  }
  return variances;
}

}  // namespace mlx::classic::stats
