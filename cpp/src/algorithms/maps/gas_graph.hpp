// The graph of a growing neural gas: undirected edges with ages, in sorted adjacency lists.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "mlx/classic/gas.hpp"

namespace mlx::classic::maps {

class GasGraph {
 public:
  struct Edge {
    std::size_t neighbor;
    std::int64_t age;
  };

  explicit GasGraph(const GrowingGasModel& model) : adjacency_(model.n_units()) {
    for (std::size_t i = 0; i < model.ages.size(); ++i)
      set_edge(model.edges[2 * i], model.edges[2 * i + 1], model.ages[i]);
  }

  /// The edges of `unit`, by ascending neighbor.
  const std::vector<Edge>& get_edges(std::size_t unit) const { return adjacency_[unit]; }

  /// Adds the edge, or sets its age if it exists.
  void set_edge(std::size_t u, std::size_t v, std::int64_t age) {
    for (const auto& [source, target] : {std::pair(u, v), {v, u}}) {
      const auto edge = find_lower_bound(source, target);
      if (edge == adjacency_[source].end() || edge->neighbor != target) {
        adjacency_[source].insert(edge, {target, age});
      } else {
        edge->age = age;
      }
    }
  }

  void remove_edge(std::size_t u, std::size_t v) {
    adjacency_[u].erase(find_lower_bound(u, v));
    adjacency_[v].erase(find_lower_bound(v, u));
  }

  void increment_ages(std::size_t unit) {
    for (Edge& edge : adjacency_[unit]) find_lower_bound(edge.neighbor, unit)->age = ++edge.age;
  }

  void append_unit() { adjacency_.emplace_back(); }

  /// `unit` must have no edge. The last unit takes its index.
  void remove_unit(std::size_t unit) {
    const std::size_t last_unit = adjacency_.size() - 1;
    for (const Edge& edge : std::vector<Edge>(adjacency_[last_unit])) {
      remove_edge(last_unit, edge.neighbor);
      set_edge(unit, edge.neighbor, edge.age);
    }
    adjacency_.pop_back();
  }

  void store_edges(GrowingGasModel& model) const {
    model.edges.clear();
    model.ages.clear();
    for (std::size_t unit = 0; unit < adjacency_.size(); ++unit) {
      for (const Edge& edge : adjacency_[unit]) {
        if (edge.neighbor < unit) continue;
        model.edges.insert(model.edges.end(), {std::int64_t(unit), std::int64_t(edge.neighbor)});
        model.ages.push_back(edge.age);
      }
    }
  }

 private:
  /// The first edge of `source` whose neighbor is at least `target`.
  std::vector<Edge>::iterator find_lower_bound(std::size_t source, std::size_t target) {
    return std::find_if(adjacency_[source].begin(), adjacency_[source].end(),
                        [&](const Edge& edge) { return edge.neighbor >= target; });
  }

  std::vector<std::vector<Edge>> adjacency_;
};

}  // namespace mlx::classic::maps
