// A cluster of the DIANA algorithm: its diameter, and its split by a splinter group.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "distance/pairwise_distance_provider.hpp"

namespace mlx::classic::hierarchy {

class DianaCluster {
 public:
  /// The cluster of all points.
  DianaCluster(parallel::Executor& executor,
               const distance::PairwiseDistanceProvider& pairwise_distances);

  /// Returns the splinter group and the remainder. Requires diameter() > 0.
  std::pair<DianaCluster, DianaCluster> split(
      parallel::Executor& executor,
      const distance::PairwiseDistanceProvider& pairwise_distances) const;

  std::size_t size() const { return members_.size(); }
  double diameter() const { return diameter_; }
  /// The lowest point index among the members.
  std::size_t min_point() const { return min_point_; }
  std::vector<std::size_t> get_points() const;

 private:
  struct Member {
    std::size_t point;
    /// The sum of its distances to the other members. A split updates it by subtraction.
    double distance_sum;
    /// The value of distance_sum when it was last computed directly.
    double last_direct_sum;
    /// An upper bound on its distance to each later member.
    double max_distance_bound;
  };

  DianaCluster(parallel::Executor& executor,
               const distance::PairwiseDistanceProvider& pairwise_distances,
               std::vector<Member> members);
  void recompute_distance_sums(parallel::Executor& executor,
                               const distance::PairwiseDistanceProvider& pairwise_distances);
  void compute_diameter(parallel::Executor& executor,
                        const distance::PairwiseDistanceProvider& pairwise_distances);

  /// In descending order of last_direct_sum. Outliers are then first, so the other members' bounds
  /// exclude them and stay tight when they are split off.
  std::vector<Member> members_;
  std::size_t min_point_ = 0;
  double diameter_ = 0;
};

}  // namespace mlx::classic::hierarchy
