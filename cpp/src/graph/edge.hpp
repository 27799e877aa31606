#pragma once

#include <cstddef>

namespace mlx::classic::graph {

/// A weighted edge. As a merge in a hierarchy, `from` and `to` are any one sample of each cluster,
/// and `weight` is the height.
struct Edge {
  std::size_t from, to;
  double weight;
};

}  // namespace mlx::classic::graph
