#include "index/training_data.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "data/labels.hpp"
#include "data/shape_checks.hpp"
#include "distance/metric_fitting.hpp"
#include "distance/metric_properties.hpp"
#include "distance/metric_rows.hpp"
#include "distance/precomputed_graph.hpp"
#include "index/neighbor_search.hpp"

namespace mlx::classic::index {
namespace {

bool is_precomputed(const TrainingData& training) {
  return training.distance.metric == Metric::precomputed;
}

/// Retains all rows of `x` and fits the metric parameters. The caller validates the elements.
TrainingData make_training_data(parallel::Executor& executor, Matrix x, const Distance& distance,
                                Span<double> sample_weight) {
  // Any number of features is valid, so the expected number is x.cols().
  data::check_shape(x, x.cols());
  base::check_argument(distance.metric != Metric::precomputed || x.rows() == x.cols(),
                       "with metric='precomputed', X must be square, got shape (", x.rows(), ", ",
                       x.cols(), ")");
  Distance fitted_distance = distance::fit_metric_params(executor, distance, x, sample_weight);
  const auto n_samples = static_cast<std::int64_t>(x.rows());
  std::vector<std::int64_t> row_indices(x.rows());
  std::iota(row_indices.begin(), row_indices.end(), 0);
  return {std::move(fitted_distance), n_samples, std::move(row_indices), std::move(x),
          /*index=*/{}};
}

/// Compares two rows by value, with NaN equal to NaN.
bool are_rows_equal(const MatrixView& x, std::size_t x_row, const MatrixView& y,
                    std::size_t y_row) {
  for (std::size_t j = 0; j < x.cols(); ++j) {
    const double a = x(x_row, j), b = y(y_row, j);
    if (a != b && !(std::isnan(a) && std::isnan(b))) return false;
  }
  return true;
}

/// Calls visit(row, point ID) with the first indexed point that equals the row, if there is one,
/// for the rows of `x` at `row_indices`.
template <class Visit>
void find_equal_points(parallel::Executor& executor, const SearchIndex& index, MatrixView x,
                       const std::vector<std::size_t>& row_indices, const Visit& visit) {
  if (row_indices.empty()) return;
  const Matrix queries = data::copy_rows(executor, x, row_indices);
  const double radius = 0;
  find_within_radius(executor, index, ExternalQuerySet(executor, index, queries), {&radius, 1},
                     [&](std::size_t query_id, Neighbor* neighbors, std::size_t n_neighbors) {
                       const std::size_t row = row_indices[query_id];
                       Neighbor* equal_end = std::partition(
                           neighbors, neighbors + n_neighbors, [&](const Neighbor& neighbor) {
                             return are_rows_equal(x, row, index.matrix(), neighbor.point_id);
                           });
                       if (equal_end != neighbors)
                         visit(row, std::min_element(neighbors, equal_end)->point_id);
                     });
}

}  // namespace

TrainingData index_training_data(parallel::Executor& executor, Matrix x, const Distance& distance,
                                 Span<double> sample_weight, data::InfinityPolicy infinity_policy) {
  TrainingData training = make_training_data(executor, std::move(x), distance, sample_weight);
  // SearchIndex validates the elements, but always accepts infinite precomputed distances.
  if (is_precomputed(training) && infinity_policy == data::InfinityPolicy::error)
    data::check_precomputed_distances(executor, training.rows);
  get_or_build_index(executor, training);
  return training;
}

TrainingData borrow_training_data(parallel::Executor& executor, MatrixView x,
                                  const Distance& distance, Span<double> sample_weight) {
  data::check_dense_nonempty(x);
  TrainingData training =
      make_training_data(executor, Matrix::wrap(x, /*owner=*/nullptr), distance, sample_weight);
  distance::check_training_rows(executor,
                                {x, distance::MetricSpace(executor, training.distance, x)});
  return training;
}

TrainingData copy_training_data(parallel::Executor& executor, MatrixView x,
                                const Distance& distance) {
  data::check_shape(x, x.cols());
  Matrix rows = distance.metric == Metric::precomputed
                    ? distance::symmetrize_graph(executor, x, distance)
                    : data::copy_rows(executor, x, data::IndexView::range(0, x.rows()));
  return index_training_data(executor, std::move(rows), distance, /*sample_weight=*/{},
                             data::InfinityPolicy::no_edge);
}

void release_precomputed_matrix(TrainingData& training) {
  if (!is_precomputed(training)) return;
  // A matrix without rows retains the dtype and the number of columns.
  training.rows = MatrixBuilder(training.rows.dtype(), 0, training.rows.cols());
  training.index = nullptr;
}

TrainingData copy_training_subset(parallel::Executor& executor, const TrainingData& training,
                                  Span<std::size_t> row_indices) {
  const Matrix rows =
      is_precomputed(training)
          ? training.rows
          : data::copy_rows(executor, training.rows, {row_indices.data(), row_indices.size()});
  return {training.distance,
          training.n_samples,
          {row_indices.begin(), row_indices.end()},
          rows,
          /*index=*/{}};
}

std::shared_ptr<const SearchIndex> build_subset_index(parallel::Executor& executor,
                                                      const TrainingData& training,
                                                      const std::vector<std::size_t>& row_indices) {
  return row_indices.size() == training.retained_indices.size()
             ? get_or_build_index(executor, training)
             : get_or_build_index(executor, copy_training_subset(executor, training, row_indices));
}

std::shared_ptr<const SearchIndex> get_or_build_index(parallel::Executor& executor,
                                                      const TrainingData& training) {
  // There is no mutex, because fork() could leave it locked in the child. Threads that race here
  // build identical indexes.
  std::shared_ptr<const SearchIndex> index = std::atomic_load(&training.index);
  if (index && index->matrix().data() == training.rows.data() &&
      index->size() == training.retained_indices.size())
    return index;
  training.validate();
  std::vector<std::size_t> precomputed_columns;
  if (is_precomputed(training))
    precomputed_columns.assign(training.retained_indices.begin(), training.retained_indices.end());
  index = std::make_shared<const SearchIndex>(executor, training.rows, training.distance,
                                              std::move(precomputed_columns));
  std::atomic_store(&training.index, index);
  return index;
}

std::shared_ptr<const SearchIndex> get_index_for_queries(parallel::Executor& executor,
                                                         const TrainingData& training,
                                                         MatrixView x) {
  data::check_shape(x, training.rows.cols());
  return get_or_build_index(executor, training);
}

std::vector<std::int64_t> predict_nearest_labels(parallel::Executor& executor,
                                                 const TrainingData& training,
                                                 const std::vector<std::int64_t>& labels,
                                                 MatrixView x,
                                                 data::InfinityPolicy infinity_policy) {
  check_one_per_sample(training, "labels_", labels);
  base::check_at_least("the number of retained samples", training.retained_indices.size(), 1);
  const auto index = get_index_for_queries(executor, training, x);
  std::vector<std::int64_t> predictions(x.rows(), data::kNoise);
  const auto assign_label = [&](std::size_t row, std::size_t point_id) {
    predictions[row] = labels[training.retained_indices[point_id]];
  };

  if (is_precomputed(training)) {
    std::vector<std::size_t> connected_rows;
    for (std::size_t row = 0; row < x.rows(); ++row) {
      if (distance::has_edge(x, row)) connected_rows.push_back(row);
    }
    const ExternalQuerySet queries(executor, *index, {x, index->space(), connected_rows},
                                   infinity_policy);
    find_k_nearest(executor, *index, queries, /*k=*/1,
                   [&](std::size_t query_id, const Neighbor* nearest, std::size_t) {
                     assign_label(connected_rows[query_id], nearest->point_id);
                   });
    return predictions;
  }

  // With missing values, unequal rows can be at distance 0. An equal row must win that tie, so that
  // each training sample is predicted with its own label.
  const bool allows_nan = distance::allows_nan(training.distance.metric);
  std::vector<char> is_ambiguous(allows_nan ? x.rows() : 0);
  find_k_nearest(executor, *index, ExternalQuerySet(executor, *index, x), /*k=*/1,
                 [&](std::size_t row, const Neighbor* nearest, std::size_t) {
                   assign_label(row, nearest->point_id);
                   if (allows_nan && nearest->reduced_distance == 0 &&
                       !are_rows_equal(x, row, training.rows, nearest->point_id))
                     is_ambiguous[row] = 1;
                 });
  std::vector<std::size_t> ambiguous_rows;
  for (std::size_t row = 0; row < is_ambiguous.size(); ++row) {
    if (is_ambiguous[row] != 0) ambiguous_rows.push_back(row);
  }
  find_equal_points(executor, *index, x, ambiguous_rows, assign_label);
  return predictions;
}

}  // namespace mlx::classic::index

namespace mlx::classic {

void TrainingData::validate() const {
  distance.columns.validate();
  base::check_at_least("n_samples", n_samples, 1);
  base::check_indices("retained_indices", retained_indices, n_samples);
  const auto unordered =
      std::adjacent_find(retained_indices.begin(), retained_indices.end(), std::greater_equal());
  if (unordered != retained_indices.end()) {
    base::throw_error("retained_indices must be strictly ascending, got ", unordered[0], " before ",
                      unordered[1]);
  }
  if (index::is_precomputed(*this)) {
    const auto n = static_cast<std::size_t>(n_samples);
    base::check_argument(rows.cols() == n && (rows.rows() == 0 || rows.rows() == n),
                         "the precomputed training distances must have shape (0, ", n, ") or (", n,
                         ", ", n, "), got (", rows.rows(), ", ", rows.cols(), ")");
  } else {
    base::check_argument(rows.cols() > 0 && rows.rows() == retained_indices.size(),
                         "the retained samples must have ", retained_indices.size(),
                         " rows and at least 1 column, got shape (", rows.rows(), ", ", rows.cols(),
                         ")");
  }
}

}  // namespace mlx::classic
