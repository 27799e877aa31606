#include "algorithms/kmeans/empty_clusters.hpp"

#include <algorithm>
#include <cmath>

#include "assignment/center_distances.hpp"
#include "assignment/nearest_center.hpp"
#include "base/tie_breaking.hpp"
#include "data/row_reader.hpp"

namespace mlx::classic::kmeans {

std::vector<RankedRow> select_farthest_rows(parallel::Executor& executor,
                                            const data::RowSource& rows,
                                            const data::SampleWeights& weights, Span<double> costs,
                                            std::size_t count, const RowPredicate& is_eligible) {
  std::vector<std::size_t> heap;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (costs[row] > 0 && weights[row] > 0) heap.push_back(row);
  }
  const auto is_nearer = [&](std::size_t a, std::size_t b) {
    return base::precedes_descending(costs[b], b, costs[a], a);
  };
  std::make_heap(heap.begin(), heap.end(), is_nearer);

  std::vector<RankedRow> selected;
  data::DenseMatrix distinct_points(std::min(count, heap.size()), rows.n_dims());
  // Duplicates have equal costs, so a row is compared only with the ranks from first_tied_rank on.
  std::size_t n_distinct = 0, first_tied_rank = 0;
  double previous_cost = 0;
  data::RowReader reader;
  for (; !heap.empty(); heap.pop_back()) {
    std::pop_heap(heap.begin(), heap.end(), is_nearer);
    const std::size_t row = heap.back();
    if (costs[row] != previous_cost) first_tied_rank = n_distinct;
    if (first_tied_rank == count) break;
    previous_cost = costs[row];
    executor.check_cancellation();

    const double* point = *reader.read(rows, data::IndexView::range(row, 1));
    std::size_t rank = first_tied_rank;
    while (rank < n_distinct && !std::equal(point, point + rows.n_dims(), distinct_points[rank]))
      ++rank;
    if (rank == count || (is_eligible && !is_eligible(row, point))) continue;
    if (rank == n_distinct) distinct_points.set_row(n_distinct++, point);
    selected.push_back({row, rank});
  }
  return selected;
}

bool differs_from_center(const distance::MetricSpace& space, const double* point,
                         const double* center) {
  for (std::size_t j = 0; j < space.n_dims(); ++j) {
    const double magnitude = space.normalizes_rows() ? 1 : std::abs(point[j]);
    // 2^-50 is 4 times the machine epsilon of float64.
    if (std::abs(point[j] - center[j]) > 0x1p-50 * magnitude) return true;
  }
  return false;
}

std::vector<RankedRow> select_reassignable_rows(parallel::Executor& executor,
                                                const KMeansProblem& problem,
                                                const data::DenseMatrix& centers,
                                                const std::vector<std::int32_t>& labels,
                                                Span<double> costs, std::size_t count) {
  const auto is_eligible = [&](std::size_t row, const double* point) {
    return differs_from_center(problem.space, point, centers[labels[row]]);
  };
  return select_farthest_rows(executor, problem.rows, problem.weights, costs, count, is_eligible);
}

std::vector<std::int32_t> relocate_empty_centers(parallel::Executor& executor,
                                                 const KMeansProblem& problem,
                                                 const std::vector<std::int32_t>& labels,
                                                 const std::vector<std::int32_t>& empty_clusters,
                                                 data::DenseMatrix& centers) {
  const base::Buffer<double> costs =
      assignment::compute_assigned_distances(executor, problem.rows, centers, labels);
  std::vector<std::int32_t> relocated;
  for (const auto [row, rank] :
       select_reassignable_rows(executor, problem, centers, labels, costs, empty_clusters.size())) {
    if (rank < relocated.size()) continue;  // A duplicate row.
    centers.set_row(empty_clusters[rank], problem.rows.to_dense(data::IndexView::range(row, 1))[0]);
    relocated.push_back(empty_clusters[rank]);
  }
  return relocated;
}

void fill_empty_clusters(parallel::Executor& executor, const KMeansProblem& problem,
                         const distance::QuantizedMatrix& quantized, data::DenseMatrix& centers,
                         KMeansModel& model) {
  // A relocated center may take all rows of another. Each moves at most once, so the loop ends.
  std::vector<char> was_relocated(centers.rows());
  while (data::count_empty_clusters(centers.rows(), model.labels, problem.weights) > 0) {
    std::vector<char> is_nonempty_or_relocated = was_relocated;
    for (std::size_t row = 0; row < model.labels.size(); ++row) {
      if (problem.weights[row] > 0) is_nonempty_or_relocated[model.labels[row]] = 1;
    }
    std::vector<std::int32_t> empty_clusters;
    for (std::size_t cluster = 0; cluster < centers.rows(); ++cluster) {
      if (is_nonempty_or_relocated[cluster] == 0) empty_clusters.push_back(std::int32_t(cluster));
    }
    const std::vector<std::int32_t> relocated =
        relocate_empty_centers(executor, problem, model.labels, empty_clusters, centers);
    if (relocated.empty()) return;
    for (const std::int32_t cluster : relocated) was_relocated[cluster] = 1;
    model.labels = assignment::find_nearest_centers(
        executor, quantized, store_centers(problem.space, centers, model.centers.dtype(), model));
  }
}

}  // namespace mlx::classic::kmeans
