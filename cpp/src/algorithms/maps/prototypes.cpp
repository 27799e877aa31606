#include "mlx/classic/prototypes.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "algorithms/maps/map_input.hpp"
#include "assignment/codebook.hpp"
#include "assignment/nearest_center.hpp"
#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "data/labels.hpp"
#include "data/row_source.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "mlx/classic/pairwise.hpp"
#include "parallel/disjoint_sets.hpp"

namespace mlx::classic {
namespace {

/// Samples that have been checked against a model.
struct PredictionInput : maps::MapInput {
  PredictionInput(parallel::Executor& executor, const Prototypes& model, MatrixView x)
      : MapInput(executor, x, model.metric) {
    data::check_dense_shape(x, model.prototypes.cols());
    data::check_dense_nonempty(model.prototypes, "prototypes_");
    data::check_finite(executor, model.prototypes, "prototypes_");
  }
};

void check_hits_size(const Prototypes& model) {
  base::check_argument(model.hits.size() == model.n_units(),
                       "hits_ must have n_units = ", model.n_units(), " elements, got ",
                       model.hits.size());
}

/// The mean of the prototypes, weighted by their hits unless all of those are 0.
std::vector<double> compute_mean_prototype(const Prototypes& model) {
  check_hits_size(model);
  const bool has_hits = *std::max_element(model.hits.begin(), model.hits.end()) > 0;
  const data::SampleWeights weights(has_hits ? model.hits : Span<double>(), model.n_units());
  std::vector<double> mean(model.prototypes.cols());
  for (std::size_t unit = 0; unit < model.n_units(); ++unit) {
    for (std::size_t j = 0; j < mean.size(); ++j)
      mean[j] += weights[unit] / weights.total() * model.prototypes(unit, j);
  }
  return mean;
}

/// The norm of a row divided by that of a prototype, both over the row's observed features.
double compute_norm_ratio(MatrixView x, std::size_t row, MatrixView prototypes, std::size_t unit) {
  double row_norm = 0, squared_prototype_norm = 0;
  for (std::size_t j = 0; j < x.cols(); ++j) {
    if (std::isnan(x(row, j))) continue;
    row_norm = std::hypot(row_norm, x(row, j));
    squared_prototype_norm += prototypes(unit, j) * prototypes(unit, j);
  }
  // As in Codebook, a prototype whose norm is at most 1e-7 has no direction.
  return squared_prototype_norm > 1e-14 ? row_norm / std::sqrt(squared_prototype_norm) : 0;
}

}  // namespace

std::vector<std::int32_t> Prototypes::predict(const MatrixView& x,
                                              const Execution& execution) const {
  parallel::Executor executor(execution);
  const PredictionInput input(executor, *this, x);
  return assignment::find_nearest_centers(executor, input, input.space(), prototypes);
}

Matrix Prototypes::transform(const MatrixView& x, const Execution& execution) const {
  parallel::Executor executor(execution);
  const PredictionInput input(executor, *this, x);
  if (!input.has_missing()) return pairwise_distances(x, prototypes, metric, execution);

  MatrixBuilder result(std::max(x.dtype(), prototypes.dtype()), x.rows(), n_units());
  const std::size_t row_bytes = n_units() * get_itemsize(result.dtype());
  char* const result_bytes = result.mutable_data<char>();
  if (const data::IndexView complete_rows = input.complete_rows(); complete_rows.size() > 0) {
    const Matrix distances = pairwise_distances(data::copy_rows(executor, x, complete_rows),
                                                prototypes, metric, execution);
    for (std::size_t i = 0; i < complete_rows.size(); ++i)
      std::memcpy(result_bytes + complete_rows[i] * row_bytes, distances.row_bytes(i), row_bytes);
  }
  for (const std::size_t row : input.all_missing_rows())
    std::memset(result_bytes + row * row_bytes, 0, row_bytes);
  const auto store_distances = [&](std::size_t row, double* distances) {
    input.space().reduced_to_distance(distances, n_units());
    result.set_values(row, /*first_column=*/0, distances, n_units());
  };
  assignment::scan_partial_rows(executor, input, input.space(), prototypes, store_distances);
  return result;
}

Matrix Prototypes::impute(const MatrixView& x, const Execution& execution) const {
  parallel::Executor executor(execution);
  const PredictionInput input(executor, *this, x);
  MatrixBuilder result = data::copy_dense_rows(executor, x, data::IndexView::range(0, x.rows()));
  const auto impute_row = [&](std::size_t row, const double* distances) {
    const std::size_t unit = assignment::find_best_unit(distances, n_units());
    const double scale =
        metric == Metric::cosine ? compute_norm_ratio(x, row, prototypes, unit) : 1;
    for (std::size_t j = 0; j < x.cols(); ++j) {
      if (!std::isnan(x(row, j))) continue;
      const double value = scale * prototypes(unit, j);
      result.set_values(row, j, &value, /*count=*/1);
    }
  };
  assignment::scan_partial_rows(executor, input, input.space(), prototypes, impute_row);
  if (input.all_missing_rows().empty()) return result;
  const std::vector<double> mean = compute_mean_prototype(*this);
  for (const std::size_t row : input.all_missing_rows())
    result.set_values(row, /*first_column=*/0, mean.data(), mean.size());
  return result;
}

double Prototypes::quantization_error(const MatrixView& x, Span<double> sample_weight,
                                      const Execution& execution) const {
  parallel::Executor executor(execution);
  const PredictionInput input(executor, *this, x);
  std::vector<double> weight_storage;
  const data::SampleWeights weights = input.mask_weights(sample_weight, weight_storage);
  base::Buffer<double> distances =
      assignment::compute_assignment(executor, input, input.space(), prototypes).reduced_distances;
  input.space().reduced_to_distance(distances.data(), distances.size());
  return weights.compute_mean([&](std::size_t row) { return distances[row]; });
}

std::vector<std::int64_t> Prototypes::count_transitions(Span<std::int32_t> sequence) const {
  base::check_indices("sequence", sequence, n_units(), /*begin=*/-1);
  base::check_memory_limit(8 * double(n_units()) * double(n_units()), "the transition matrix",
                           "count the transitions from labels_");
  std::vector<std::int64_t> counts(n_units() * n_units());
  for (std::size_t i = 1; i < sequence.size(); ++i) {
    const std::int32_t source = sequence[i - 1], target = sequence[i];
    if (source >= 0 && target >= 0) ++counts[source * n_units() + target];
  }
  return counts;
}

std::vector<std::int64_t> Prototypes::find_connected_components() const {
  base::check_indices("edges_", edges, n_units());
  parallel::DisjointSets sets(n_units());
  for (std::size_t i = 0; i + 1 < edges.size(); i += 2) sets.unite(edges[i], edges[i + 1]);
  std::vector<std::int64_t> components(n_units());
  for (std::size_t unit = 0; unit < n_units(); ++unit)
    components[unit] = std::int64_t(sets.find(unit));
  data::relabel_by_first_occurrence(components, n_units());
  return components;
}

void Prototypes::validate() const {
  maps::check_map_metric(metric);
  data::check_dense_nonempty(prototypes, "prototypes_");
  // Over-relaxed prototypes can exceed the range of the data.
  constexpr data::ValuePolicy kPolicy{data::NanPolicy::error, 10 * data::kMaxAbsValue};
  for (std::size_t unit = 0; unit < n_units(); ++unit) {
    if (!data::is_valid_row(prototypes, unit, kPolicy))
      data::throw_first_invalid_value(prototypes, kPolicy, "prototypes_");
  }
  base::check_indices("edges_", edges, n_units());
  base::check_argument(edges.size() % 2 == 0, "edges_ must have an even number of elements, got ",
                       edges.size());
  for (std::size_t i = 0; i < edges.size(); i += 2) {
    const std::pair edge(edges[i], edges[i + 1]);
    base::check_argument(
        edge.first < edge.second && (i == 0 || std::pair(edges[i - 2], edges[i - 1]) < edge),
        "edges_ must be strictly ascending, each with its lower unit first, got (", edge.first,
        ", ", edge.second, ") at index ", i / 2);
  }
  base::check_indices("labels_", labels, n_units(), /*begin=*/-1);
  check_hits_size(*this);
}

}  // namespace mlx::classic
