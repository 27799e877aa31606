#include "algorithms/maps/training_set.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "assignment/nearest_center.hpp"
#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "data/data_statistics.hpp"
#include "data/resample.hpp"
#include "data/row_source.hpp"
#include "data/subsample.hpp"
#include "data/validation.hpp"
#include "parallel/reduce.hpp"
#include "simd/row_ops.hpp"

namespace mlx::classic::maps {
namespace {

void check_prototype_memory(std::size_t n_units, std::size_t n_features) {
  // An estimate of 6 float64 arrays of shape (n_units, n_features + 4) during training.
  base::check_memory_limit(48 * double(n_units) * double(n_features + 4),
                           "the matrix of prototypes", "use fewer units");
}

/// Rejects values that are not finite, or whose squares overflow or underflow.
void check_prototype_range(parallel::Executor& executor, MatrixView prototypes, const char* name) {
  data::compute_data_statistics(executor, prototypes,
                                data::SampleWeights(/*values=*/{}, prototypes.rows()), name);
}

}  // namespace

TrainingSet::TrainingSet(parallel::Executor& executor, MatrixView x, Span<double> sample_weight,
                         Metric metric, OutlierPolicy policy)
    : executor_(executor),
      input_(executor, x, metric),
      sample_weights_(input_.mask_weights(sample_weight, weight_storage_)),
      // For the cosine metric, rows have unit length, which bounds their influence.
      inlier_weights_(sample_weights_,
                      policy == OutlierPolicy::exclude && metric != Metric::cosine
                          ? stats::find_isolated_outliers(executor, x, sample_weights_)
                          : stats::Outliers()),
      epoch_size_(data::count_samples(weights())) {}

std::size_t TrainingSet::resolve_n_epochs(std::optional<std::int64_t> n_epochs, double min_steps,
                                          std::size_t min_epochs) const {
  if (!n_epochs) {
    // The limit of 1e15 keeps the conversion to an integer in range.
    return std::max(min_epochs,
                    std::size_t(std::ceil(std::min(min_steps, 1e15) / double(epoch_size_))));
  }
  base::check_at_least("n_epochs", *n_epochs, 0);
  return *n_epochs;
}

std::vector<std::size_t> TrainingSet::draw_epoch_rows(const ShuffleOptions& options,
                                                      std::uint64_t stream) const {
  base::Random random = base::Random(options.seed).make_substream(stream);
  std::vector<std::size_t> rows =
      data::resample_rows(weights(), epoch_size_, random.make_substream(0));
  if (options.shuffle) random.shuffle(rows);
  return rows;
}

std::vector<double> TrainingSet::compute_feature_means() const {
  const MatrixView x = input_.matrix();
  const data::SampleWeights& row_weights = weights();
  const std::size_t n_features = x.cols();
  // The weighted sum of each feature, then the weight of its observed values.
  const parallel::SumAccumulator sums = parallel::parallel_reduce(
      executor_,
      parallel::make_reduction_schedule(x.rows(), /*row_ns=*/2 * double(n_features),
                                        /*min_grain=*/256),
      parallel::SumAccumulator(2 * n_features),
      [&](const parallel::Chunk& chunk, parallel::SumAccumulator& chunk_sums) {
        for (std::size_t row = chunk.begin; row < chunk.end; ++row) {
          for (std::size_t j = 0; j < n_features; ++j) {
            if (std::isnan(x(row, j))) continue;
            chunk_sums[j] += row_weights.scaled(row) * x(row, j);
            chunk_sums[n_features + j] += row_weights.scaled(row);
          }
        }
      });
  std::vector<double> means(n_features);
  for (std::size_t j = 0; j < n_features; ++j) {
    base::check_argument(sums[n_features + j] > 0,
                         "X must have a value in every column, got only NaN in column ", j,
                         "; drop that column, or pass more samples in the first batch");
    means[j] = sums[j] / sums[n_features + j];
  }
  return means;
}

data::DenseMatrix TrainingSet::copy_imputed_rows(const std::vector<std::size_t>& rows) const {
  const MatrixView x = input_.matrix();
  check_prototype_memory(rows.size(), x.cols());
  data::DenseMatrix points = data::RowSource(x, rows).to_dense(executor_);
  if (!input_.partial_rows().empty()) {
    const std::vector<double> means = compute_feature_means();
    const bool is_cosine = input_.space().normalizes_rows();
    for (std::size_t i = 0; i < points.rows(); ++i) {
      for (std::size_t j = 0; j < x.cols(); ++j) {
        if (std::isnan(points[i][j])) points[i][j] = is_cosine ? 0 : means[j];
      }
    }
  }
  normalize_if_cosine(points);
  check_prototype_range(executor_, points.view(), "X");
  return points;
}

std::vector<double> TrainingSet::estimate_origin() const {
  const data::DenseMatrix subsample = copy_imputed_rows(
      data::resample_rows(weights(), data::kDefaultSampleSize, base::Random(/*seed=*/0)));
  if (input_.space().normalizes_rows()) return std::vector<double>(subsample.cols());
  return data::estimate_column_medians(subsample.view());
}

data::DenseMatrix TrainingSet::init_prototypes(MatrixView initial_prototypes, std::size_t n_units,
                                               std::uint64_t seed) const {
  const std::size_t n_features = input_.matrix().cols();
  check_prototype_memory(n_units, n_features);
  if (initial_prototypes.rows() == 0) {
    // The last substream, since those of draw_epoch_rows count up from 0.
    base::Random random = base::Random(seed).make_substream(~std::uint64_t{0});
    std::vector<std::size_t> rows =
        data::resample_rows(weights(), n_units, random.make_substream(0));
    random.shuffle(rows);
    return copy_imputed_rows(rows);
  }
  base::check_argument(
      initial_prototypes.rows() == n_units && initial_prototypes.cols() == n_features,
      "init must have the shape (", n_units, ", ", n_features, ") = (n_units, n_features), got (",
      initial_prototypes.rows(), ", ", initial_prototypes.cols(), ")");
  check_prototype_range(executor_, initial_prototypes, "init");
  data::DenseMatrix prototypes = data::RowSource(initial_prototypes).to_dense();
  normalize_if_cosine(prototypes);
  return prototypes;
}

void TrainingSet::normalize_if_cosine(data::DenseMatrix& points) const {
  if (!input_.space().normalizes_rows()) return;
  for (std::size_t i = 0; i < points.rows(); ++i)
    simd::get_row_kernels().normalize_row(points[i], points.cols(), /*center=*/false);
}

void TrainingSet::store_prototypes(data::DenseMatrix prototypes, DType dtype,
                                   Prototypes& model) const {
  model.metric = input_.space().metric();
  normalize_if_cosine(prototypes);
  model.prototypes = Matrix(prototypes.view(), dtype);
  for (std::size_t unit = 0; unit < model.n_units(); ++unit) {
    base::check_argument(data::is_finite_row(model.prototypes, unit), "the prototype of unit ",
                         unit, " is too large for float32; rescale X");
  }
}

void TrainingSet::store_labels(std::vector<std::int32_t> labels, Prototypes& model) const {
  model.labels = std::move(labels);
  model.hits.assign(model.n_units(), 0);
  for (std::size_t row = 0; row < model.labels.size(); ++row) {
    if (model.labels[row] >= 0) model.hits[model.labels[row]] += sample_weights_[row];
  }
}

void TrainingSet::finalize_model(data::DenseMatrix prototypes, DType dtype,
                                 Prototypes& model) const {
  store_prototypes(std::move(prototypes), dtype, model);
  store_labels(
      assignment::find_nearest_centers(executor_, input_, input_.space(), model.prototypes), model);
}

}  // namespace mlx::classic::maps
