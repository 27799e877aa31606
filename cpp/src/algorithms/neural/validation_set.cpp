#include "algorithms/neural/validation_set.hpp"

#include <algorithm>
#include <cmath>

#include "base/checks.hpp"
#include "data/labels.hpp"
#include "data/row_source.hpp"

namespace mlx::classic::neural {

ValidationSet::ValidationSet(parallel::Executor& executor, const MlpTrainingData& training_data,
                             double fraction, base::Random random,
                             std::vector<std::size_t>& training_rows)
    : training_data_(training_data) {
  const std::size_t n_samples = training_data.x.rows();
  const bool is_stratified = training_data.is_classification();
  const auto get_stratum = [&](std::size_t row) {
    return is_stratified ? training_data.labels[row] : 0;
  };
  std::vector<double> quotas(is_stratified ? data::count_classes(training_data.labels, n_samples)
                                           : 1);
  for (const std::size_t row : training_rows) ++quotas[get_stratum(row)];
  // Each stratum retains a training sample, and contributes a validation sample if it can.
  for (double& quota : quotas)
    quota = std::min(std::max(std::round(fraction * quota), 1.0), quota - 1);
  std::vector<std::size_t> order = training_rows;
  random.shuffle(order);
  std::vector<char> is_validation(n_samples);
  for (const std::size_t row : order) {
    if (--quotas[get_stratum(row)] < 0) continue;
    is_validation[row] = 1;
    rows_.push_back(row);
    weights_.push_back(training_data.get_loss_weight(row));
  }
  const std::size_t size = fraction > 0 ? rows_.size() : 0;
  base::check_argument(size >= 2,
                       "The validation set is too small: early_stopping needs at least 2 samples, "
                       "got ",
                       size, " with validation_fraction=", fraction);
  training_rows.erase(std::remove_if(training_rows.begin(), training_rows.end(),
                                     [&](std::size_t row) { return is_validation[row] != 0; }),
                      training_rows.end());
  x_ = data::copy_rows(executor, training_data.x, rows_);
}

double ValidationSet::score(const Mlp& model, const Execution& execution) const {
  const data::SampleWeights weights(weights_, rows_.size());
  if (training_data_.is_classification()) {
    const std::vector<std::int32_t> labels = MlpClassifierModel{model}.predict(x_, execution);
    return weights.compute_mean(
        [&](std::size_t i) { return labels[i] == training_data_.labels[rows_[i]] ? 1 : 0; });
  }
  const Matrix predictions = MlpRegressorModel{model}.predict(x_, execution);
  double r2_sum = 0;
  for (std::size_t j = 0; j < predictions.cols(); ++j) {
    const auto get_target = [&](std::size_t i) { return training_data_.targets(rows_[i], j); };
    const double mean = weights.compute_mean(get_target);
    const double variance =
        weights.compute_mean([&](std::size_t i) { return std::pow(get_target(i) - mean, 2); });
    const double mean_squared_error = weights.compute_mean(
        [&](std::size_t i) { return std::pow(get_target(i) - predictions(i, j), 2); });
    r2_sum += variance > 0 ? 1 - mean_squared_error / variance : 0;
  }
  return r2_sum / double(predictions.cols());
}

}  // namespace mlx::classic::neural
