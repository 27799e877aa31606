// The state of one call of a NeighborsModel method: its executor, index and validated queries.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "index/neighbor_search.hpp"
#include "index/search_index.hpp"
#include "mlx/classic/neighbors.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::neighbors {

class NeighborQuery {
 public:
  NeighborQuery(const NeighborsModel& model, const QueryRows& x, const Execution& execution);

  std::size_t n_queries() const { return get_query_set().size(); }
  const distance::MetricSpace& space() const { return index_->space(); }
  /// float32 only if both the training samples and the queries are.
  DType distance_dtype() const {
    return std::max(index_->matrix().dtype(), get_query_set().rows.matrix().dtype());
  }

  /// Throws InvalidArgument unless `n_neighbors` is positive and each query has that many.
  void check_n_neighbors(std::int64_t n_neighbors) const;

  void find_k_nearest(std::int64_t n_neighbors, const index::NeighborCallback& on_neighbors) {
    check_n_neighbors(n_neighbors);
    index::find_k_nearest(executor_, *index_, get_query_set(), n_neighbors, on_neighbors);
  }
  void find_within_radius(Span<double> radii, const index::NeighborCallback& on_neighbors) {
    index::find_within_radius(executor_, *index_, get_query_set(), radii, on_neighbors);
  }

 private:
  index::QuerySet get_query_set() const {
    return external_queries_ ? index::QuerySet(*external_queries_) : index_->make_self_queries();
  }

  parallel::Executor executor_;
  std::shared_ptr<const index::SearchIndex> index_;
  /// Unset if the queries are the training samples.
  std::optional<index::ExternalQuerySet> external_queries_;
};

}  // namespace mlx::classic::neighbors
