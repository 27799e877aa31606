// Agglomerative clustering of features, and the pooling of each cluster of features.
#include <algorithm>
#include <vector>

#include "algorithms/hierarchy/cut.hpp"
#include "algorithms/hierarchy/feature_distances.hpp"
#include "algorithms/hierarchy/linkage.hpp"
#include "base/checks.hpp"
#include "data/labels.hpp"
#include "data/row_reader.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "distance/metric_properties.hpp"
#include "index/training_data.hpp"
#include "mlx/classic/agglomerative.hpp"
#include "simd/types.hpp"

namespace mlx::classic {
namespace {

Matrix copy_transposed(parallel::Executor& executor, MatrixView x) {
  constexpr std::size_t kBlockRows = 32;
  MatrixBuilder transposed(x.dtype(), x.cols(), x.rows());
  const parallel::ChunkSchedule schedule(x.rows(), double(x.cols()), kBlockRows);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    double values[kBlockRows];
    for (std::size_t j = 0; j < x.cols(); ++j) {
      for (std::size_t i = 0; i < chunk.size(); ++i) values[i] = x(chunk.begin + i, j);
      transposed.set_values(j, chunk.begin, values, chunk.size());
    }
  });
  return transposed;
}

/// Validates `x`, and returns a matrix with `n_outputs` columns and the same dtype. Each of its
/// rows is computed in float64 by map_row(input row, output row).
template <class MapRow>
Matrix map_rows(MatrixView x, std::size_t n_outputs, const Execution& execution,
                const MapRow& map_row) {
  parallel::Executor executor(execution);
  data::check_finite(executor, x);
  const data::RowSource rows(x);
  MatrixBuilder result(x.dtype(), x.rows(), n_outputs);
  const parallel::ChunkSchedule schedule = rows.make_schedule(double(x.cols() + n_outputs));
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    std::vector<double> output(n_outputs);
    data::RowReader().for_each_block(
        rows, chunk, [&](simd::RowPointers block, std::size_t offset, std::size_t n_rows) {
          for (std::size_t i = 0; i < n_rows; ++i) {
            map_row(block[i], output.data());
            result.set_values(chunk.begin + offset + i, /*first_column=*/0, output.data(),
                              n_outputs);
          }
        });
  });
  return result;
}

}  // namespace

FeatureAgglomerationModel fit_feature_agglomeration(const MatrixView& x,
                                                    const AgglomerativeOptions& options,
                                                    const Execution& execution) {
  const Metric metric = options.distance.metric;
  hierarchy::check_linkage_metric(options.linkage, options.distance);
  base::check_argument(!distance::allows_nan(metric), "metric='", to_string(metric),
                       "' is defined only between samples, so it cannot cluster features");
  data::check_dense_nonempty(x);
  hierarchy::check_cut_options(options, x.cols(), "n_features");
  parallel::Executor executor(execution);

  FeatureAgglomerationModel model;
  if (const auto condensed =
          hierarchy::try_compute_feature_distances(executor, x, options.distance)) {
    model.dendrogram = linkage(*condensed, options.linkage, execution);
  } else {
    data::check_finite(executor, x);
    const Matrix features = copy_transposed(executor, x);
    model.dendrogram = hierarchy::compute_dendrogram(
        executor, index::borrow_training_data(executor, features, options.distance),
        data::SampleWeights(/*values=*/{}, x.cols()), options.linkage);
  }
  model.labels = hierarchy::cut_dendrogram(model.dendrogram, options, x.cols());
  return model;
}

Matrix FeatureAgglomerationModel::transform(const MatrixView& x, const Execution& execution) const {
  data::check_dense_shape(x, labels.size());
  const std::vector<std::vector<std::size_t>> clusters = data::group_rows_by_label(labels);
  return map_rows(x, clusters.size(), execution, [&](const double* row, double* means) {
    for (const std::vector<std::size_t>& features : clusters) {
      // Each term is scaled before it is added, so that no sum overflows.
      const double scale = 1 / double(features.size()), first_value = row[features[0]];
      double mean_difference = 0;
      for (const std::size_t j : features) mean_difference += scale * row[j] - scale * first_value;
      *means++ = first_value + mean_difference;
    }
  });
}

Matrix FeatureAgglomerationModel::inverse_transform(const MatrixView& x,
                                                    const Execution& execution) const {
  data::check_dense_shape(x, data::group_rows_by_label(labels).size());
  return map_rows(x, labels.size(), execution, [&](const double* means, double* row) {
    for (const std::int64_t label : labels) *row++ = means[label];
  });
}

void FeatureAgglomerationModel::validate() const {
  dendrogram.validate();
  base::check_argument(labels.size() == dendrogram.n_leaves(),
                       "labels_ must have n_features=", dendrogram.n_leaves(), " entries, got ",
                       labels.size());
  base::check_indices("labels_", labels, labels.size());
  const std::vector<std::vector<std::size_t>> clusters = data::group_rows_by_label(labels);
  for (std::size_t c = 0; c < clusters.size(); ++c) {
    base::check_argument(!clusters[c].empty(), "labels_ must contain every value from 0 to ",
                         clusters.size() - 1, ", but ", c, " is missing");
  }
}

}  // namespace mlx::classic
