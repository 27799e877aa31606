// The steps of distributed batch training.
#include <algorithm>
#include <cmath>

#include "algorithms/maps/lattice.hpp"
#include "algorithms/maps/som_batch.hpp"
#include "algorithms/maps/unit_sums.hpp"
#include "base/checks.hpp"
#include "data/row_reader.hpp"
#include "data/shape_checks.hpp"
#include "mlx/classic/som.hpp"

namespace mlx::classic {
namespace {

/// Validates both arguments. Returns `origin`, or zeros for the cosine metric.
std::vector<double> resolve_origin(const SomModel& model, Span<double> origin) {
  model.validate();
  base::check_argument(origin.size() == model.prototypes.cols(),
                       "origin must have n_features = ", model.prototypes.cols(), " elements, got ",
                       origin.size());
  return model.metric == Metric::cosine ? std::vector<double>(origin.size())
                                        : std::vector(origin.begin(), origin.end());
}

}  // namespace

Matrix accumulate(const SomModel& model, const MatrixView& x, Span<double> origin,
                  Span<double> sample_weight, const Execution& execution) {
  const std::vector<double> resolved_origin = resolve_origin(model, origin);
  data::check_dense_shape(x, origin.size());
  parallel::Executor executor(execution);
  const maps::TrainingSet training_set(executor, x, sample_weight, model.metric,
                                       maps::OutlierPolicy::include);
  const data::DenseMatrix prototypes = data::RowSource(model.prototypes).to_dense();
  const data::DenseMatrix scaled_sums =
      maps::UnitSums(executor, training_set, prototypes, /*range_factor=*/1)
          .accumulate(prototypes, resolved_origin.data());
  // All chunks need the same format, so a single weight column is repeated for every feature.
  data::DenseMatrix sums(scaled_sums.rows(), 2 * x.cols());
  const double weight_scale = training_set.weights().scale();
  for (std::size_t unit = 0; unit < sums.rows(); ++unit) {
    for (std::size_t j = 0; j < sums.cols(); ++j)
      sums[unit][j] = scaled_sums[unit][std::min(j, scaled_sums.cols() - 1)] / weight_scale;
  }
  return Matrix(sums.view());
}

SomModel update(const SomModel& model, const MatrixView& sums, Span<double> origin,
                std::int64_t epoch, const SomOptions& options, const Execution& execution) {
  const std::vector<double> resolved_origin = resolve_origin(model, origin);
  const std::int64_t n_epochs = options.n_epochs.value_or(maps::kDefaultSomEpochs);
  base::check_argument(sums.rows() == model.n_units() && sums.cols() == 2 * origin.size(),
                       "sums must have the shape (", model.n_units(), ", ", 2 * origin.size(),
                       ") = (n_units, 2 * n_features), got (", sums.rows(), ", ", sums.cols(), ")");
  const std::size_t n_lattice_units = maps::count_units(options.lattice);
  base::check_argument(n_lattice_units == model.n_units(), "options.lattice must have ",
                       model.n_units(), " units, got ", n_lattice_units);
  base::check_argument(epoch >= 0 && epoch < n_epochs, "epoch must be in [0, ", n_epochs, "), got ",
                       epoch);
  parallel::Executor executor(execution);
  data::DenseMatrix prototypes = data::RowSource(model.prototypes).to_dense();
  maps::update_som_prototypes(executor, options, epoch, n_epochs, data::RowSource(sums).to_dense(),
                              resolved_origin.data(), prototypes);
  SomModel updated = model;
  updated.prototypes = Matrix(prototypes.view());
  return updated;
}

std::vector<double> compute_masked_squared_distances(const MatrixView& x, Span<double> origin) {
  data::check_dense_shape(x, origin.size());
  std::vector<double> squared_distances(x.rows()), differences(x.cols());
  for (std::size_t row = 0; row < x.rows(); ++row) {
    data::copy_row(x, row, differences.data(), origin);
    double sum = 0;
    for (const double difference : differences)
      sum += std::isnan(difference) ? 0 : difference * difference;
    squared_distances[row] = sum;
  }
  return squared_distances;
}

}  // namespace mlx::classic
