#include "algorithms/neighbors/neighbor_query.hpp"

#include "base/checks.hpp"
#include "index/training_data.hpp"

namespace mlx::classic::neighbors {

NeighborQuery::NeighborQuery(const NeighborsModel& model, const QueryRows& x,
                             const Execution& execution)
    : executor_(execution),
      index_(x ? index::get_index_for_queries(executor_, model.training, *x)
               : index::get_or_build_index(executor_, model.training)) {
  if (x) {
    external_queries_.emplace(executor_, *index_, *x);
    return;
  }
  // A condensed model of precomputed distances has no rows, even if it dropped no sample.
  const std::size_t n_stored = std::min(index_->size(), index_->matrix().rows());
  base::check_argument(static_cast<std::int64_t>(n_stored) == model.training.n_samples,
                       "X=None requires all ", model.training.n_samples,
                       " training samples, but with condense=True the model stores ", n_stored);
}

void NeighborQuery::check_n_neighbors(std::int64_t n_neighbors) const {
  base::check_at_least("n_neighbors", n_neighbors, 1);
  const std::size_t max_neighbors = index_->size() - (external_queries_ ? 0 : 1);
  base::check_argument(static_cast<std::size_t>(n_neighbors) <= max_neighbors,
                       "n_neighbors must be at most n_samples_fit",
                       external_queries_ ? " = " : " - 1 = ", max_neighbors,
                       external_queries_ ? "" : " with X=None", ", got ", n_neighbors);
}

}  // namespace mlx::classic::neighbors
