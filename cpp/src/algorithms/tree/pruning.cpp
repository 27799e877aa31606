#include "algorithms/tree/pruning.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

namespace mlx::classic::tree {

PruningPath prune_weakest_links(parallel::Executor& executor, std::vector<PruningNode>& nodes,
                                double ccp_alpha) {
  std::vector<std::size_t> parents(nodes.size());
  std::vector<double> subtree_risks(nodes.size()), leaf_counts(nodes.size());
  const auto update_subtree_sums = [&](std::size_t node) {
    const auto [left, right, risk] = nodes[node];
    const bool is_leaf = nodes[node].is_leaf();
    subtree_risks[node] = is_leaf ? risk : subtree_risks[left] + subtree_risks[right];
    leaf_counts[node] = is_leaf ? 1 : leaf_counts[left] + leaf_counts[right];
  };
  const auto compute_effective_alpha = [&](std::size_t node) {
    return (nodes[node].risk - subtree_risks[node]) / (leaf_counts[node] - 1);
  };
  using AlphaAndNode = std::pair<double, std::size_t>;
  std::priority_queue<AlphaAndNode, std::vector<AlphaAndNode>, std::greater<>> queue;
  for (std::size_t node = nodes.size(); node-- > 0;) {
    update_subtree_sums(node);
    if (nodes[node].is_leaf()) continue;
    parents[nodes[node].left_child] = parents[nodes[node].right_child] = node;
    queue.emplace(compute_effective_alpha(node), node);
  }

  // A ccp_alpha from the pruning path must prune its subtree, however the risks were summed.
  constexpr double kRoundingTolerance = 0x1p-48;
  PruningPath path{/*ccp_alphas=*/{0}, /*impurities=*/{subtree_risks[0]}};
  while (!queue.empty() && queue.top().first <= ccp_alpha + kRoundingTolerance) {
    const auto [queued_alpha, node] = queue.top();
    queue.pop();
    if (nodes[node].is_leaf()) continue;
    // Pruning only increases the ancestors' effective alphas, so they are updated lazily.
    if (const double alpha = compute_effective_alpha(node); alpha > queued_alpha) {
      queue.emplace(alpha, node);
      continue;
    }
    // The descendants are marked as leaves too, which invalidates their entries in the queue.
    for (std::vector<std::size_t> stack{node}; !stack.empty();) {
      PruningNode& pruned = nodes[stack.back()];
      stack.pop_back();
      if (!pruned.is_leaf())
        stack.insert(stack.end(), {std::exchange(pruned.left_child, 0), pruned.right_child});
    }
    for (std::size_t ancestor = node; ancestor != 0; ancestor = parents[ancestor])
      update_subtree_sums(ancestor);
    update_subtree_sums(0);
    path.ccp_alphas.push_back(std::max(queued_alpha, path.ccp_alphas.back()));
    path.impurities.push_back(subtree_risks[0]);
    executor.check_cancellation();
  }
  return path;
}

}  // namespace mlx::classic::tree
