#pragma once

#include "algorithms/kmeans/kmeans_problem.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"

namespace mlx::classic::kmeans {

/// Samples and a model's centers, checked against each other and transformed by its metric.
struct PredictionInput {
  /// Borrows `x`.
  PredictionInput(parallel::Executor& executor, const KMeansModel& model, MatrixView x)
      : space(executor, model.metric, model.centers), rows(x, space) {
    check_kmeans_metric(model.metric);
    data::check_dense_nonempty(model.centers, "cluster_centers_");
    data::check_shape(x, model.centers.cols());
    check_sparse_support(model.metric, x);
    data::check_finite(executor, model.centers, "cluster_centers_");
    centers = distance::MetricRows(model.centers, space).to_dense();
  }

  distance::MetricSpace space;
  distance::MetricRows rows;
  data::DenseMatrix centers;
};

}  // namespace mlx::classic::kmeans
