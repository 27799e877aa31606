// Minimal cost-complexity pruning (Breiman et al. 1984). With the risk R and the subtree T_t of a
// node t, the weakest link is the node with the lowest effective alpha,
//
//     (R(t) - R(T_t)) / (n_leaves(T_t) - 1).
#pragma once

#include <cstddef>
#include <vector>

#include "mlx/classic/tree.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::tree {

struct PruningNode {
  /// Children follow their parent. A leaf has a `left_child` of 0.
  std::size_t left_child, right_child;
  /// R(t): the node's impurity times its fraction of the total weight.
  double risk;

  bool is_leaf() const { return left_child == 0; }
};

/// Turns the weakest link into a leaf, repeatedly, while its effective alpha is at most
/// `ccp_alpha`.
PruningPath prune_weakest_links(parallel::Executor& executor, std::vector<PruningNode>& nodes,
                                double ccp_alpha);

}  // namespace mlx::classic::tree
