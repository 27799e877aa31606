// The extraction of flat clusters from a dendrogram according to CutOptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "mlx/classic/hierarchy_model.hpp"

namespace mlx::classic::hierarchy {

/// `max_clusters` is the number of samples or features, and `size_name` its name in the error.
void check_cut_options(const CutOptions& options, std::size_t max_clusters,
                       const char* size_name = "n_samples");

/// Returns the label of each leaf. `max_clusters` is the number of leaves of positive weight: the
/// others must not form clusters, even with a distance_threshold of 0.
std::vector<std::int64_t> cut_dendrogram(const Dendrogram& dendrogram, const CutOptions& options,
                                         std::size_t max_clusters);

}  // namespace mlx::classic::hierarchy
