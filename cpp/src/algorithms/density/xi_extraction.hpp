// The xi method of OPTICS (Ankerst et al. 1999, section 4.3): a cluster is an interval of the
// reachability plot that begins in a steep down area and ends in a steep up area.
#pragma once

#include <cstddef>

#include "mlx/classic/optics.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::density {

struct XiOptions {
  /// A point is steep if the lower of its reachability and the next is at most 1 - xi of the other.
  double xi;
  /// The maximum number of consecutive non-steep points in a steep area.
  std::size_t min_samples;
  std::size_t min_cluster_size;
  bool predecessor_correction;
};

/// Sets model.cluster_hierarchy, and sets model.labels from its innermost clusters.
void extract_xi_clusters(parallel::Executor& executor, const XiOptions& options,
                         OpticsModel& model);

}  // namespace mlx::classic::density
