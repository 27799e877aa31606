#include "algorithms/hierarchy/diana_cluster.hpp"

#include <algorithm>
#include <numeric>

#include "base/tie_breaking.hpp"
#include "simd/types.hpp"

namespace mlx::classic::hierarchy {
namespace {

using distance::PairwiseDistanceProvider;

/// The best candidate so far to move to the splinter group.
struct SplinterCandidate {
  double score = -base::kInfinity;
  std::size_t point = 0;
  /// Its index in the cluster's members.
  std::size_t member = 0;

  void update_if_better(const SplinterCandidate& other) {
    if (base::precedes_descending(other.score, other.point, score, point)) *this = other;
  }
};

}  // namespace

DianaCluster::DianaCluster(parallel::Executor& executor,
                           const PairwiseDistanceProvider& pairwise_distances)
    : members_(pairwise_distances.size()) {
  for (std::size_t point = 0; point < size(); ++point) members_[point].point = point;
  recompute_distance_sums(executor, pairwise_distances);
  compute_diameter(executor, pairwise_distances);
}

DianaCluster::DianaCluster(parallel::Executor& executor,
                           const PairwiseDistanceProvider& pairwise_distances,
                           std::vector<Member> members)
    : members_(std::move(members)), min_point_(members_[0].point) {
  for (const Member& member : members_) min_point_ = std::min(min_point_, member.point);
  if (size() == 1) return;
  // A sum obtained by subtraction retains the rounding error of the larger sum, so it is recomputed
  // once it falls below a quarter of that sum.
  const auto has_lost_precision = [](const Member& member) {
    return member.distance_sum < member.last_direct_sum / 4;
  };
  if (std::any_of(members_.begin(), members_.end(), has_lost_precision))
    recompute_distance_sums(executor, pairwise_distances);
  compute_diameter(executor, pairwise_distances);
}

std::vector<std::size_t> DianaCluster::get_points() const {
  std::vector<std::size_t> points(size());
  std::transform(members_.begin(), members_.end(), points.begin(),
                 [](const Member& member) { return member.point; });
  return points;
}

/// Computes each member's distance_sum directly, sorts the members by it, and resets their bounds.
void DianaCluster::recompute_distance_sums(parallel::Executor& executor,
                                           const PairwiseDistanceProvider& pairwise_distances) {
  constexpr std::size_t kBlockRows = PairwiseDistanceProvider::kBlockRows;
  std::vector<std::size_t> points = get_points();
  std::sort(points.begin(), points.end());
  const PairwiseDistanceProvider::PackedTargets targets(pairwise_distances, points);
  parallel::PerWorker<base::Buffer<double>> scratch(executor);
  const parallel::ChunkSchedule schedule(
      base::ceil_div(size(), kBlockRows),
      kBlockRows * double(size()) * pairwise_distances.estimate_pair_ns(), /*max_grain=*/1);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& task) {
    const std::size_t begin = task.index * kBlockRows,
                      n_rows = std::min(kBlockRows, size() - begin);
    double sums[kBlockRows] = {};
    pairwise_distances.for_each_block({&points[begin], n_rows}, targets, /*begin=*/0, size(),
                                      scratch[task],
                                      [&](std::size_t i, std::size_t /*first_target*/,
                                          const double* distances, std::size_t count) {
                                        sums[i] += std::reduce(distances, distances + count);
                                        if (i == 0) executor.check_cancellation(task);
                                      });
    for (std::size_t i = 0; i < n_rows; ++i)
      members_[begin + i] = {points[begin + i], sums[i], sums[i], base::kInfinity};
  });
  std::stable_sort(members_.begin(), members_.end(), [](const Member& a, const Member& b) {
    return a.distance_sum > b.distance_sum;
  });
}

/// The first member gives a lower bound on the diameter. Only the members whose upper bound exceeds
/// it need their distances computed.
void DianaCluster::compute_diameter(parallel::Executor& executor,
                                    const PairwiseDistanceProvider& pairwise_distances) {
  constexpr std::size_t kBlockRows = PairwiseDistanceProvider::kBlockRows;
  const std::vector<std::size_t> points = get_points();
  const PairwiseDistanceProvider::PackedTargets targets(pairwise_distances, points);
  parallel::PerWorker<base::Buffer<double>> scratch(executor);

  // Makes the bounds of the members at the ascending `indices` exact, and updates diameter_.
  const auto tighten_bounds = [&](Span<std::size_t> indices) {
    const parallel::ChunkSchedule schedule(
        indices.size(), double(size()) * pairwise_distances.estimate_pair_ns() / 2, kBlockRows);
    executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      std::size_t rows[kBlockRows];
      double maxima[kBlockRows] = {};
      for (std::size_t i = 0; i < chunk.size(); ++i) rows[i] = points[indices[chunk.begin + i]];
      // The targets are packed in panels, so a block starts at a multiple of kMaxLanes.
      const std::size_t aligned_begin = indices[chunk.begin] / simd::kMaxLanes * simd::kMaxLanes;
      pairwise_distances.for_each_block(
          {rows, chunk.size()}, targets, aligned_begin, size(), scratch[chunk],
          [&](std::size_t i, std::size_t begin, const double* distances, std::size_t count) {
            // A block may also hold the distances to earlier members, which the bound excludes.
            const std::size_t n_earlier =
                std::clamp(indices[chunk.begin + i], begin, begin + count) - begin;
            maxima[i] = std::reduce(distances + n_earlier, distances + count, maxima[i],
                                    [](double a, double b) { return std::max(a, b); });
          });
      for (std::size_t i = 0; i < chunk.size(); ++i)
        members_[indices[chunk.begin + i]].max_distance_bound = maxima[i];
    });
    for (const std::size_t i : indices)
      diameter_ = std::max(diameter_, members_[i].max_distance_bound);
  };

  const std::size_t first_member = 0;
  tighten_bounds({&first_member, 1});
  std::vector<std::size_t> candidates;
  for (std::size_t i = 1; i + 1 < size(); ++i) {
    if (members_[i].max_distance_bound > diameter_) candidates.push_back(i);
  }
  tighten_bounds(candidates);
}

std::pair<DianaCluster, DianaCluster> DianaCluster::split(
    parallel::Executor& executor, const PairwiseDistanceProvider& pairwise_distances) const {
  // As a member's distance sum, this gives it a score that never wins.
  constexpr double kInSplinterGroup = -base::kInfinity;
  const std::vector<std::size_t> points = get_points();
  const PairwiseDistanceProvider::PackedTargets targets(pairwise_distances, points);
  // For each member, the sums of its distances to the whole cluster and to the splinter group.
  std::vector<double> cluster_sums(size()), splinter_sums(size());
  SplinterCandidate next;
  for (std::size_t i = 0; i < size(); ++i) {
    cluster_sums[i] = members_[i].distance_sum;
    next.update_if_better({cluster_sums[i], points[i], i});
  }

  constexpr std::size_t kBlockSize = 1024;
  const parallel::ChunkSchedule schedule(
      base::ceil_div(size(), kBlockSize),
      double(std::min(size(), kBlockSize)) * (1 + pairwise_distances.estimate_pair_ns()),
      /*max_grain=*/1);
  std::vector<SplinterCandidate> block_candidates(schedule.n_chunks());
  parallel::PerWorker<base::Buffer<double>> scratch(executor);
  for (std::size_t n_moved = 1; n_moved < size() && next.score > 0; ++n_moved) {
    cluster_sums[next.member] = kInSplinterGroup;
    const auto n_splinter = double(n_moved), n_others = double(size() - n_moved - 1);
    executor.for_each_chunk(schedule, [&](const parallel::Chunk& task) {
      const std::size_t begin = task.index * kBlockSize, end = std::min(size(), begin + kBlockSize);
      const double* distances =
          pairwise_distances.compute_block({&next.point, 1}, targets, begin, end, scratch[task])[0];
      SplinterCandidate best{/*score=*/0};
      for (std::size_t i = begin; i < end; ++i) {
        const double splinter_sum = splinter_sums[i] += distances[i - begin];
        // The mean distance to the others in the remainder minus the mean distance to the splinter
        // group, multiplied by n_splinter * n_others.
        const double score =
            (cluster_sums[i] - splinter_sum) * n_splinter - splinter_sum * n_others;
        if (score >= best.score) best.update_if_better({score, points[i], i});
      }
      block_candidates[task.index] = best;
    });
    next = {};
    for (const SplinterCandidate& candidate : block_candidates) next.update_if_better(candidate);
  }

  std::vector<Member> splinter_group, remainder;
  for (std::size_t i = 0; i < size(); ++i) {
    const bool has_moved = cluster_sums[i] == kInSplinterGroup;
    Member& member = (has_moved ? splinter_group : remainder).emplace_back(members_[i]);
    member.distance_sum = has_moved ? splinter_sums[i] : member.distance_sum - splinter_sums[i];
  }
  return {DianaCluster(executor, pairwise_distances, std::move(splinter_group)),
          DianaCluster(executor, pairwise_distances, std::move(remainder))};
}

}  // namespace mlx::classic::hierarchy
