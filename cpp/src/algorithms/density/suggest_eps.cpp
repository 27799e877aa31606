// Chooses DBSCAN's eps at the knee of the sorted k-distance curve.
#include <algorithm>
#include <limits>
#include <vector>

#include "base/checks.hpp"
#include "distance/precomputed_graph.hpp"
#include "index/neighbor_search.hpp"
#include "index/training_data.hpp"
#include "mlx/classic/dbscan.hpp"
#include "mlx/classic/outliers.hpp"
#include "parallel/radix_sort.hpp"

namespace mlx::classic {
namespace {

std::size_t count_outlier_distances(const base::Buffer<double>& sorted_distances) {
  std::vector<double> squares(sorted_distances.begin(), sorted_distances.end());
  for (double& value : squares) value *= value;
  const double threshold =
      compute_outlier_threshold(squares, /*sample_weight=*/{}, double(squares.size()));
  return squares.end() - std::upper_bound(squares.begin(), squares.end(), threshold);
}

/// Returns the index of the value farthest below the chord from curve[0] to curve[last], or `last`
/// if none is below it.
std::size_t find_knee(const base::Buffer<double>& curve, std::size_t last) {
  const double slope = (curve[last] - curve[0]) / double(last);
  const auto compute_depth = [&](std::size_t i) { return curve[0] + slope * double(i) - curve[i]; };
  std::size_t knee = last;
  for (std::size_t i = 0; i < last; ++i)
    knee = compute_depth(i) > std::max(compute_depth(knee), 0.0) ? i : knee;
  return knee;
}

}  // namespace

double suggest_eps(const MatrixView& x, std::int64_t min_samples, const Distance& distance,
                   const Execution& execution) {
  base::check_at_least("min_samples", min_samples, 2);
  parallel::Executor executor(execution);
  const auto index =
      index::index_training_data(executor, distance::symmetrize_graph(executor, x, distance),
                                 distance, /*sample_weight=*/{}, data::InfinityPolicy::no_edge)
          .index;
  base::check_argument(static_cast<std::size_t>(min_samples) <= x.rows(),
                       "min_samples must be at most n_samples = ", x.rows(), ", got ", min_samples);

  base::Buffer<double> curve = index::compute_core_distances(executor, *index, min_samples);
  parallel::radix_sort(executor, curve, [](double reduced_distance) { return reduced_distance; });
  curve.erase(std::lower_bound(curve.begin(), curve.end(), base::kInfinity), curve.end());
  base::check_argument(!curve.empty(), "X must have a row with at least min_samples=", min_samples,
                       " finite distances, but has none");
  index->space().reduced_to_distance(curve.data(), curve.size());

  // The chord ends before the outliers and the largest 1% of the distances, which would otherwise
  // determine its slope.
  const std::size_t n_excluded = std::max(curve.size() / 100, count_outlier_distances(curve));
  const std::size_t knee = find_knee(curve, curve.size() - 1 - n_excluded);
  // With duplicate samples the knee can be 0, which is not a valid eps.
  const auto first_positive = std::upper_bound(curve.begin(), curve.end(), 0.0);
  const double min_eps =
      first_positive == curve.end() ? std::numeric_limits<double>::min() : *first_positive;
  return std::max(curve[knee], min_eps);
}

}  // namespace mlx::classic
