#include "mlx/classic/neighbors.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <numeric>
#include <utility>

#include "algorithms/neighbors/neighbor_query.hpp"
#include "base/buffer.hpp"
#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "index/training_data.hpp"

namespace mlx::classic {
namespace {

/// Each of the `n_pairs` results takes an int64 index and at most a float64 distance.
void check_neighbor_lists_memory(double n_pairs) {
  base::check_memory_limit(16 * n_pairs, "the result of the neighbor search",
                           "reduce n_neighbors or radius, or query fewer samples at a time");
}

/// Fills NeighborLists whose offsets are known. Threads may write different lists concurrently.
class NeighborListsBuilder {
 public:
  NeighborListsBuilder(const TrainingData& training, const neighbors::NeighborQuery& query,
                       std::vector<std::int64_t> offsets)
      : training_(training),
        space_(query.space()),
        offsets_(std::move(offsets)),
        indices_(base::make_large_vector<std::int64_t>(offsets_.back())),
        distances_(query.distance_dtype(), indices_.size(), 1) {}

  std::size_t get_list_size(std::size_t query_id) const {
    return offsets_[query_id + 1] - offsets_[query_id];
  }

  /// Reads get_list_size(query_id) elements of `neighbors`.
  void write_list(std::size_t query_id, const index::Neighbor* neighbors) {
    constexpr std::size_t kBlockSize = 64;
    const bool retains_all_samples =
        static_cast<std::int64_t>(training_.retained_indices.size()) == training_.n_samples;
    const std::size_t end = offsets_[query_id + 1];
    for (std::size_t first = offsets_[query_id]; first < end; first += kBlockSize) {
      double distances[kBlockSize];
      const std::size_t block_size = std::min(kBlockSize, end - first);
      for (std::size_t i = 0; i < block_size; ++i, ++neighbors) {
        distances[i] = neighbors->reduced_distance;
        indices_[first + i] = retains_all_samples ? static_cast<std::int64_t>(neighbors->point_id)
                                                  : training_.retained_indices[neighbors->point_id];
      }
      space_.reduced_to_distance(distances, block_size);
      if (distances_.dtype() == DType::float32) {
        const double max_distance = *std::max_element(distances, distances + block_size);
        base::check_argument(max_distance <= std::numeric_limits<float>::max(), "the distance ",
                             max_distance, " from row ", query_id,
                             " of X is too large for float32; rescale the data");
      }
      distances_.set_values(first, /*first_column=*/0, distances, block_size);
    }
  }

  NeighborLists build() && {
    return {std::move(offsets_), std::move(indices_), std::move(distances_)};
  }

 private:
  const TrainingData& training_;
  const distance::MetricSpace& space_;
  std::vector<std::int64_t> offsets_, indices_;
  MatrixBuilder distances_;
};

}  // namespace

NeighborsModel fit_neighbors(Matrix x, const NeighborsOptions& options,
                             const Execution& execution) {
  base::check_at_least("n_neighbors", options.n_neighbors, 1);
  parallel::Executor executor(execution);
  return {index::index_training_data(executor, std::move(x), options.distance),
          options.n_neighbors};
}

NeighborLists NeighborsModel::kneighbors(const QueryRows& x, std::optional<std::int64_t> k,
                                         const Execution& execution) const {
  neighbors::NeighborQuery query(*this, x, execution);
  const std::size_t n_queries = query.n_queries();
  const std::int64_t list_size = k.value_or(n_neighbors);
  query.check_n_neighbors(list_size);
  check_neighbor_lists_memory(double(n_queries) * double(list_size));
  std::vector<std::int64_t> offsets(n_queries + 1);
  for (std::size_t i = 0; i < n_queries; ++i) offsets[i + 1] = offsets[i] + list_size;
  NeighborListsBuilder builder(training, query, std::move(offsets));
  query.find_k_nearest(list_size, [&](std::size_t query_id, const index::Neighbor* neighbors,
                                      std::size_t) { builder.write_list(query_id, neighbors); });
  return std::move(builder).build();
}

NeighborLists NeighborsModel::radius_neighbors(const QueryRows& x, Span<double> radii,
                                               bool sort_results,
                                               const Execution& execution) const {
  for (const double radius : radii) base::check_at_least("radius", radius, 0);
  neighbors::NeighborQuery query(*this, x, execution);
  const std::size_t n_queries = query.n_queries();
  base::check_argument(radii.size() == 1 || (!radii.empty() && radii.size() == n_queries),
                       "radius must have 1 or n_queries = ", n_queries, " values, got ",
                       radii.size());
  std::vector<double> search_radii(radii.begin(), radii.end());
  for (double& radius : search_radii)
    radius = distance::extend_radius_for_rounding(radius, query.distance_dtype());

  // The first search only counts. That rejects an oversized result before it exhausts the memory,
  // and lets the second search write each list directly to its final offset.
  std::vector<std::int64_t> offsets(n_queries + 1);
  std::atomic<std::size_t> n_pairs_in_large_lists{0};
  query.find_within_radius(
      search_radii, [&](std::size_t query_id, const index::Neighbor*, std::size_t list_size) {
        offsets[query_id + 1] = static_cast<std::int64_t>(list_size);
        // Only large lists are counted here, which limits the contention on the atomic counter.
        if (list_size > 256)
          check_neighbor_lists_memory(double(n_pairs_in_large_lists += list_size));
      });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  check_neighbor_lists_memory(double(offsets.back()));

  NeighborListsBuilder builder(training, query, std::move(offsets));
  query.find_within_radius(
      search_radii, [&](std::size_t query_id, index::Neighbor* neighbors, std::size_t list_size) {
        base::check_argument(list_size == builder.get_list_size(query_id),
                             "X was modified during the search: row ", query_id, " had ",
                             builder.get_list_size(query_id), " neighbors, then ", list_size);
        if (sort_results) {
          std::sort(neighbors, neighbors + list_size);
        } else {
          std::sort(neighbors, neighbors + list_size,
                    [](const auto& a, const auto& b) { return a.point_id < b.point_id; });
        }
        builder.write_list(query_id, neighbors);
      });
  return std::move(builder).build();
}

void NeighborsModel::validate() const {
  training.validate();
  base::check_at_least("the number of retained samples", training.retained_indices.size(), 1);
}

}  // namespace mlx::classic
