// The k-nearest neighbors classifier and regressor.
#include <algorithm>
#include <cmath>
#include <utility>

#include "algorithms/neighbors/condensed_nearest_neighbor.hpp"
#include "algorithms/neighbors/neighbor_query.hpp"
#include "algorithms/neighbors/voting.hpp"
#include "base/checks.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "distance/precomputed_graph.hpp"
#include "index/training_data.hpp"
#include "mlx/classic/neighbors.hpp"

namespace mlx::classic {
namespace {

void check_neighbor_weights(NeighborWeights weights) {
  base::check_argument(weights == NeighborWeights::uniform || weights == NeighborWeights::distance,
                       "weights must be 0 (uniform) or 1 (distance), got ",
                       static_cast<int>(weights));
}

KNeighborsModel fit_kneighbors(Matrix x, std::size_t y_size, const KNeighborsOptions& options,
                               const Execution& execution) {
  base::check_argument(y_size == x.rows(), "y must have n_samples = ", x.rows(), " values, got ",
                       y_size);
  check_neighbor_weights(options.vote.weights);
  return {fit_neighbors(std::move(x), {options.distance, options.vote.n_neighbors}, execution),
          options.vote.weights};
}

VoteOptions resolve_vote_options(const KNeighborsModel& model,
                                 const std::optional<VoteOptions>& vote) {
  return vote.value_or(VoteOptions{model.n_neighbors, model.weights});
}

}  // namespace

void KNeighborsModel::validate() const {
  NeighborsModel::validate();
  check_neighbor_weights(weights);
}

KNeighborsClassifierModel fit_kneighbors_classifier(Matrix x, Span<std::int32_t> y,
                                                    const KNeighborsClassifierOptions& options,
                                                    const Execution& execution) {
  KNeighborsClassifierModel model{fit_kneighbors(std::move(x), y.size(), options, execution),
                                  /*n_classes=*/0,
                                  {y.begin(), y.end()}};
  base::check_indices("y", y, y.size());
  model.n_classes = 1 + *std::max_element(y.begin(), y.end());
  if (!options.condense) return model;

  parallel::Executor executor(execution);
  TrainingData& training = model.training;
  base::check_argument(!distance::is_precomputed_graph(training.rows, training.distance),
                       "condense=True requires dense precomputed distances, got a sparse X");
  const std::vector<std::size_t> subset = neighbors::select_condensed_subset(
      executor, *index::get_or_build_index(executor, training), y, model.n_classes, options.vote);
  training = index::copy_training_subset(executor, training, subset);
  index::release_precomputed_matrix(training);
  index::get_or_build_index(executor, training);
  model.class_indices.clear();
  for (const std::size_t row : subset) model.class_indices.push_back(y[row]);
  return model;
}

std::vector<std::int32_t> KNeighborsClassifierModel::predict(const QueryRows& x,
                                                             std::optional<VoteOptions> vote,
                                                             const Execution& execution) const {
  const VoteOptions options = resolve_vote_options(*this, vote);
  neighbors::NeighborQuery query(*this, x, execution);
  const neighbors::ClassVoter voter(query.space(), class_indices, options.weights);
  std::vector<std::int32_t> predictions(query.n_queries());
  const auto predict_row = [&](std::size_t row, const index::Neighbor* neighbors, std::size_t k) {
    thread_local std::vector<double> scratch;
    scratch.resize(std::max<std::size_t>(scratch.size(), n_classes));
    predictions[row] = voter.predict_class(neighbors, k, scratch.data());
  };
  query.find_k_nearest(options.n_neighbors, predict_row);
  return predictions;
}

Matrix KNeighborsClassifierModel::predict_proba(const QueryRows& x, std::optional<VoteOptions> vote,
                                                const Execution& execution) const {
  const VoteOptions options = resolve_vote_options(*this, vote);
  neighbors::NeighborQuery query(*this, x, execution);
  const neighbors::ClassVoter voter(query.space(), class_indices, options.weights);
  MatrixBuilder probabilities(DType::float64, query.n_queries(), n_classes);
  const auto predict_row = [&](std::size_t row, const index::Neighbor* neighbors, std::size_t k) {
    double* row_probabilities = probabilities.mutable_data<double>() + row * n_classes;
    std::fill_n(row_probabilities, n_classes, 0.0);
    voter.compute_probabilities(neighbors, k, row_probabilities);
  };
  query.find_k_nearest(options.n_neighbors, predict_row);
  return probabilities;
}

void KNeighborsClassifierModel::validate() const {
  KNeighborsModel::validate();
  base::check_argument(class_indices.size() == training.retained_indices.size(),
                       "class_indices must have ", training.retained_indices.size(),
                       " values, one per retained sample, got ", class_indices.size());
  const auto max_classes = std::min<std::int64_t>(training.n_samples, INT32_MAX);
  base::check_argument(n_classes > 0 && n_classes <= max_classes, "n_classes must be in [1, ",
                       max_classes, "], got ", n_classes);
  base::check_indices("class_indices", class_indices, n_classes);
}

KNeighborsRegressorModel fit_kneighbors_regressor(Matrix x, const MatrixView& y,
                                                  const KNeighborsOptions& options,
                                                  const Execution& execution) {
  KNeighborsRegressorModel model{fit_kneighbors(std::move(x), y.rows(), options, execution),
                                 Matrix(y)};
  model.validate();
  return model;
}

Matrix KNeighborsRegressorModel::predict(const QueryRows& x, std::optional<VoteOptions> vote,
                                         const Execution& execution) const {
  const VoteOptions options = resolve_vote_options(*this, vote);
  neighbors::NeighborQuery query(*this, x, execution);
  query.check_n_neighbors(options.n_neighbors);
  // Scaling by a power of two below 1 / n_neighbors is exact, and prevents overflow of the sums.
  const double scale = std::ldexp(0.5, -std::ilogb(double(options.n_neighbors)));
  MatrixBuilder predictions(targets.dtype(), query.n_queries(), targets.cols());
  const auto predict_row = [&](std::size_t row, const index::Neighbor* neighbors, std::size_t k) {
    for (std::size_t j = 0; j < targets.cols(); ++j) {
      double sum = 0;
      const auto add_vote = [&](std::size_t point_id, double weight) {
        sum += weight * (targets(point_id, j) * scale);
      };
      const double total_weight =
          neighbors::for_each_vote(query.space(), neighbors, k, options.weights, add_vote);
      const double mean = sum / total_weight / scale;
      predictions.set_values(row, j, &mean, /*count=*/1);
    }
  };
  query.find_k_nearest(options.n_neighbors, predict_row);
  return predictions;
}

void KNeighborsRegressorModel::validate() const {
  KNeighborsModel::validate();
  data::check_dense_nonempty(targets, "y");
  base::check_argument(targets.rows() == training.retained_indices.size(), "targets must have ",
                       training.retained_indices.size(), " rows, one per retained sample, got ",
                       targets.rows());
  const Execution execution;
  parallel::Executor executor(execution);
  data::check_finite(executor, targets, "y");
}

}  // namespace mlx::classic
