#include "mlx/classic/agglomerative.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "algorithms/hierarchy/cut.hpp"
#include "algorithms/hierarchy/linkage.hpp"
#include "algorithms/hierarchy/linkage_rules.hpp"
#include "base/checks.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "graph/merges.hpp"
#include "index/training_data.hpp"

namespace mlx::classic {

Linkage parse_linkage(std::string_view name, const char* parameter_name) {
  constexpr std::pair<std::string_view, Linkage> kLinkageNames[] = {
      {"single", Linkage::single},     {"complete", Linkage::complete},
      {"average", Linkage::average},   {"median_pairwise", Linkage::median_pairwise},
      {"weighted", Linkage::weighted}, {"ward", Linkage::ward},
      {"centroid", Linkage::centroid}, {"median", Linkage::median},
  };
  std::string choices;
  for (const auto& [choice, method] : kLinkageNames) {
    if (choice == name) return method;
    choices += base::format_message(choices.empty() ? "'" : ", '", choice, "'");
  }
  base::throw_error(parameter_name, " must be one of ", choices, ", got '", name, "'");
}

Dendrogram linkage(const MatrixView& x, Linkage method, const Distance& distance,
                   Span<double> sample_weight, const Execution& execution) {
  hierarchy::check_linkage_metric(method, distance);
  parallel::Executor executor(execution);
  const data::SampleWeights weights(sample_weight, x.rows());
  const TrainingData samples = index::borrow_training_data(executor, x, distance, sample_weight);
  return hierarchy::compute_dendrogram(executor, samples, weights, method);
}

Dendrogram linkage(Span<double> condensed, Linkage method, const Execution& execution) {
  parallel::Executor executor(execution);
  const distance::PairwiseDistanceProvider pairwise_distances(executor, condensed);
  Dendrogram dendrogram = hierarchy::compute_dendrogram(executor, pairwise_distances, method);
  // The Euclidean linkages square the distances, which may underflow.
  if (hierarchy::is_euclidean(method) && graph::compute_max_height(dendrogram) < data::kMinSpread) {
    double max_distance = 0;
    for (const double distance : condensed) max_distance = std::max(max_distance, distance);
    base::check_argument(max_distance == 0, "the squared distances underflow float64: the largest ",
                         "distance is ", max_distance, "; rescale them to above ",
                         data::kMinSpread);
  }
  return dendrogram;
}

AgglomerativeModel fit_agglomerative(const MatrixView& x, const AgglomerativeOptions& options,
                                     Span<double> sample_weight, const Execution& execution) {
  hierarchy::check_linkage_metric(options.linkage, options.distance);
  data::check_dense_nonempty(x);
  const data::SampleWeights weights(sample_weight, x.rows());
  hierarchy::check_cut_options(options, weights.n_positive());
  parallel::Executor executor(execution);
  const TrainingData samples =
      index::borrow_training_data(executor, x, options.distance, sample_weight);

  AgglomerativeModel model;
  model.dendrogram = hierarchy::compute_dendrogram(executor, samples, weights, options.linkage);
  model.labels = hierarchy::cut_dendrogram(model.dendrogram, options, weights.n_positive());
  model.training = index::copy_training_subset(executor, samples, weights.find_positive_rows());
  index::release_precomputed_matrix(model.training);
  return model;
}

}  // namespace mlx::classic
