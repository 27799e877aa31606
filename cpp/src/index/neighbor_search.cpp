#include "index/neighbor_search.hpp"

#include <algorithm>
#include <vector>

#include "base/checks.hpp"
#include "distance/precomputed_graph.hpp"
#include "index/batch_tree_searcher.hpp"

namespace mlx::classic::index {
namespace {

/// Retains the k smallest values for each query of a batch: in a sorted array for small k, and
/// otherwise in a max-heap.
template <class T>
class TopKCollector {
 public:
  TopKCollector(std::size_t k, T initial_threshold)
      : k_(k), initial_threshold_(initial_threshold) {}

  std::size_t k() const { return k_; }
  /// The k-th smallest value of query `q`, or the initial threshold while it has fewer.
  const T& threshold(std::size_t q) const { return thresholds_[q]; }

  void reset_query(std::size_t q) {
    values_.resize(std::max(values_.size(), (q + 1) * k_));
    sizes_[q] = 0;
    thresholds_[q] = initial_threshold_;
  }

  /// Requires value < threshold(q).
  void insert_value(std::size_t q, T value) {
    T* values = &values_[q * k_];
    const bool was_full = sizes_[q] == k_;
    const std::size_t size = sizes_[q] += was_full ? 0 : 1;
    if (uses_insertion_sort()) {
      std::size_t i = size - 1;
      for (; i > 0 && value < values[i - 1]; --i) values[i] = values[i - 1];
      values[i] = value;
      if (size == k_) thresholds_[q] = values[k_ - 1];
      return;
    }
    if (was_full) std::pop_heap(values, values + k_);
    values[size - 1] = value;
    if (size < k_) return;
    was_full ? std::push_heap(values, values + k_) : std::make_heap(values, values + k_);
    thresholds_[q] = values[0];
  }

  /// Returns the k values of query `q` in ascending order.
  T* sort_values(std::size_t q) {
    T* values = &values_[q * k_];
    if (!uses_insertion_sort()) std::sort(values, values + k_);
    return values;
  }

 private:
  bool uses_insertion_sort() const { return k_ <= 64; }

  std::size_t k_;
  T initial_threshold_;
  std::vector<T> values_;
  std::size_t sizes_[kMaxBatchQueries] = {};
  T thresholds_[kMaxBatchQueries] = {};
};

/// The base of the handlers that pass each query's neighbors to a NeighborCallback.
struct CallbackHandler : ResultHandler {
  CallbackHandler(const SearchIndex& search_index, const QuerySet& queries,
                  const NeighborCallback& callback)
      : index(search_index), on_neighbors(callback), excludes_self(queries.query_ids == nullptr) {}

  bool accepts_candidate(std::size_t q, std::size_t tree_index, double /*lower_bound*/) const {
    return !excludes_self || tree_index != tree_indices[q];
  }

  const SearchIndex& index;
  const NeighborCallback& on_neighbors;
  bool excludes_self;
};

struct KNearestHandler : CallbackHandler {
  static constexpr CandidateOrder kCandidateOrder = CandidateOrder::nearest_first;

  /// The start node needs k + 1 points, because a self-query is not its own neighbor.
  std::size_t min_start_node_size() const { return top_k.k() + 1; }
  void begin_query(std::size_t q) {
    top_k.reset_query(q);
    search_radii[q] = base::kInfinity;
  }
  bool accepts_ties(std::size_t q, const KdTree::Node& node) const {
    return node.min_point_id < top_k.threshold(q).point_id;
  }
  void add_result(std::size_t q, std::size_t tree_index, double reduced_distance) {
    const Neighbor neighbor{reduced_distance, index.point_id(tree_index)};
    if (!(neighbor < top_k.threshold(q))) return;
    top_k.insert_value(q, neighbor);
    search_radii[q] = top_k.threshold(q).reduced_distance;
  }
  void end_query(std::size_t q) {
    base::check_argument(top_k.threshold(q).point_id < index.size(),
                         "each row of the precomputed distances X must have at least n_neighbors=",
                         top_k.k(), " neighbors, but row ", query_ids[q], " has fewer");
    on_neighbors(query_ids[q], top_k.sort_values(q), top_k.k());
  }

  TopKCollector<Neighbor> top_k;
};

struct RadiusHandler : CallbackHandler {
  void begin_query(std::size_t q) {
    neighbors[q].clear();
    search_radii[q] = radii.size() == 1 ? common_reduced_radius
                                        : index.space().radius_to_reduced(radii[query_ids[q]]);
  }
  void add_result(std::size_t q, std::size_t tree_index, double reduced_distance) {
    neighbors[q].push_back({reduced_distance, index.point_id(tree_index)});
  }
  void end_query(std::size_t q) {
    on_neighbors(query_ids[q], neighbors[q].data(), neighbors[q].size());
  }

  Span<double> radii;
  double common_reduced_radius = index.space().radius_to_reduced(radii[0]);
  std::vector<std::vector<Neighbor>> neighbors{kMaxBatchQueries};
};

/// Collects only distances, so it needs no tie-breaking.
struct CoreDistanceHandler : ResultHandler {
  static constexpr bool kSymmetric = true;
  static constexpr CandidateOrder kCandidateOrder = CandidateOrder::nearest_first;

  std::size_t min_start_node_size() const { return top_k.k(); }
  void begin_query(std::size_t q) {
    top_k.reset_query(q);
    search_radii[q] = max_radius;
  }
  bool accepts_ties(std::size_t q, const KdTree::Node& /*node*/) const {
    return top_k.threshold(q) > search_radii[q];
  }
  void add_result(std::size_t q, std::size_t /*tree_index*/, double reduced_distance) {
    if (reduced_distance >= top_k.threshold(q)) return;
    top_k.insert_value(q, reduced_distance);
    search_radii[q] = std::min(max_radius, top_k.threshold(q));
  }
  void end_query(std::size_t q) { core_distances[tree_indices[q]] = top_k.threshold(q); }

  TopKCollector<double> top_k;
  double max_radius;
  double* core_distances;
};

}  // namespace

void find_k_nearest(parallel::Executor& executor, const SearchIndex& index, const QuerySet& queries,
                    std::size_t k, const NeighborCallback& on_neighbors) {
  const Neighbor sentinel{base::kInfinity, index.size()};
  parallel_search(executor, index, queries,
                  KNearestHandler{{index, queries, on_neighbors}, {k, sentinel}});
}

void find_within_radius(parallel::Executor& executor, const SearchIndex& index,
                        const QuerySet& queries, Span<double> radii,
                        const NeighborCallback& on_neighbors) {
  parallel_search(executor, index, queries, RadiusHandler{{index, queries, on_neighbors}, radii});
}

base::Buffer<double> compute_core_distances(parallel::Executor& executor, const SearchIndex& index,
                                            std::size_t min_samples, double max_radius) {
  base::Buffer<double> core_distances(index.size());
  parallel_search(
      executor, index, index.make_self_queries(),
      CoreDistanceHandler{{}, {min_samples, base::kInfinity}, max_radius, core_distances.data()});
  return core_distances;
}

base::Buffer<double> compute_core_distances(parallel::Executor& executor, const SearchIndex& index,
                                            std::size_t min_samples) {
  base::Buffer<double> core_distances =
      compute_core_distances(executor, index, min_samples, base::kInfinity);
  if (!distance::is_truncated_graph(index.matrix())) return core_distances;
  for (std::size_t tree_index = 0; tree_index < core_distances.size(); ++tree_index) {
    base::check_argument(
        core_distances[tree_index] < base::kInfinity,
        "each row of the sparse distances X must have at least min_samples=", min_samples,
        " neighbors, counting itself, but row ", index.point_id(tree_index), " has fewer");
  }
  return core_distances;
}

}  // namespace mlx::classic::index
