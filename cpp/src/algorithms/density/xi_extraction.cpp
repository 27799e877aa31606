#include "algorithms/density/xi_extraction.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/buffer.hpp"
#include "data/labels.hpp"

namespace mlx::classic::density {
namespace {

enum class Direction : std::uint8_t { down, up };

/// A closed interval of positions in the ordering.
struct Interval {
  std::size_t first, last;
};

struct SteepDownArea : Interval {
  /// The maximum reachability between its end and the current position: the paper's "mib".
  double max_in_between = 0;
};

/// The reachability of the samples in cluster order.
class ReachabilityPlot {
 public:
  ReachabilityPlot(const XiOptions& options, const OpticsModel& model)
      : options_(options), xi_complement_(1 - options.xi) {
    std::vector<std::size_t> positions(model.ordering.size());
    for (const std::int64_t row : model.ordering) {
      const std::int64_t predecessor = model.predecessor[row];
      positions[row] = reachability_.size();
      predecessor_positions_.push_back(predecessor < 0 ? positions.size() : positions[predecessor]);
      reachability_.push_back(model.reachability[row]);
    }
    reachability_.push_back(base::kInfinity);  // a sentinel that ends the last cluster
  }

  double operator[](std::size_t position) const { return reachability_[position]; }
  std::size_t size() const { return predecessor_positions_.size(); }

  bool is_steep(std::size_t position, Direction direction) const {
    const double ratio = compute_ratio(position);
    return direction == Direction::down ? ratio >= 1 / xi_complement_ : ratio <= xi_complement_;
  }
  bool is_significantly_lower(double reachability, double other) const {
    return reachability <= other * xi_complement_;
  }

  /// Returns the maximal steep area that begins at the steep point `first`.
  Interval extend_steep_area(std::size_t first, Direction direction) const {
    std::size_t last = first;
    for (std::size_t i = first + 1; i < size() && i - last <= options_.min_samples + 1; ++i) {
      if (is_steep(i, direction)) {
        last = i;
      } else if (direction == Direction::down ? compute_ratio(i) < 1 : compute_ratio(i) > 1) {
        break;
      }
    }
    return {first, last};
  }

  /// Returns the cluster between two steep areas, if they bound one. Its higher end is trimmed to
  /// about the reachability of the lower.
  std::optional<Interval> find_cluster(const SteepDownArea& down_area, Interval up_area) const {
    const double start_reachability = reachability_[down_area.first];
    const double end_reachability = reachability_[up_area.last + 1];
    if (end_reachability * xi_complement_ < down_area.max_in_between) return std::nullopt;
    Interval cluster{down_area.first, up_area.last};
    if (is_significantly_lower(end_reachability, start_reachability)) {
      while (cluster.first < down_area.last && reachability_[cluster.first + 1] > end_reachability)
        ++cluster.first;
    } else if (is_significantly_lower(start_reachability, end_reachability)) {
      while (cluster.last > up_area.first && reachability_[cluster.last - 1] > start_reachability)
        --cluster.last;
    }
    while (options_.predecessor_correction && cluster.last >= up_area.first &&
           needs_predecessor_correction(cluster))
      --cluster.last;
    if (cluster.last < up_area.first ||
        cluster.last - cluster.first + 1 < options_.min_cluster_size)
      return std::nullopt;
    return cluster;
  }

 private:
  /// Above 1 where the plot descends. It is NaN between two zeros or two infinities, which is
  /// neither up nor down.
  double compute_ratio(std::size_t position) const {
    return reachability_[position] / reachability_[position + 1];
  }

  /// Whether the last point of `cluster` has a predecessor outside it, and at least the
  /// reachability of its first point.
  bool needs_predecessor_correction(Interval cluster) const {
    const std::size_t predecessor = predecessor_positions_[cluster.last];
    return reachability_[cluster.first] <= reachability_[cluster.last] &&
           (predecessor < cluster.first || predecessor >= cluster.last);
  }

  const XiOptions& options_;
  double xi_complement_;
  std::vector<double> reachability_;
  /// size() for a point that has no predecessor.
  std::vector<std::size_t> predecessor_positions_;
};

/// Returns all clusters. Each precedes those that contain it.
std::vector<Interval> find_xi_clusters(parallel::Executor& executor, const ReachabilityPlot& plot) {
  std::vector<Interval> clusters;
  std::vector<SteepDownArea> down_areas;
  double max_in_between = 0;  // since the last steep area
  for (std::size_t position = 0; position < plot.size(); ++position) {
    max_in_between = std::max(max_in_between, plot[position]);
    const Direction direction =
        plot.is_steep(position, Direction::down) ? Direction::down : Direction::up;
    if (!plot.is_steep(position, direction)) continue;
    executor.check_cancellation();

    // A down area can start no more clusters once the plot has returned to its initial level.
    const auto is_expired = [&](const SteepDownArea& down_area) {
      return max_in_between == base::kInfinity ||
             !plot.is_significantly_lower(max_in_between, plot[down_area.first]);
    };
    down_areas.erase(std::remove_if(down_areas.begin(), down_areas.end(), is_expired),
                     down_areas.end());
    for (SteepDownArea& down_area : down_areas)
      down_area.max_in_between = std::max(down_area.max_in_between, max_in_between);

    const Interval area = plot.extend_steep_area(position, direction);
    if (direction == Direction::down) {
      down_areas.push_back({area});
    } else {
      for (auto down_area = down_areas.rbegin(); down_area != down_areas.rend(); ++down_area) {
        if (const auto cluster = plot.find_cluster(*down_area, area)) clusters.push_back(*cluster);
      }
    }
    position = area.last;
    max_in_between = 0;
  }
  return clusters;
}

}  // namespace

void extract_xi_clusters(parallel::Executor& executor, const XiOptions& options,
                         OpticsModel& model) {
  model.labels.assign(model.ordering.size(), data::kNoise);
  std::int64_t label = 0;
  std::size_t labeled_end = 0;
  for (const Interval cluster : find_xi_clusters(executor, ReachabilityPlot(options, model))) {
    model.cluster_hierarchy.push_back(static_cast<std::int64_t>(cluster.first));
    model.cluster_hierarchy.push_back(static_cast<std::int64_t>(cluster.last));
    // Skip a cluster that contains or overlaps one that is already labeled.
    if (cluster.first < labeled_end) continue;
    for (std::size_t position = cluster.first; position <= cluster.last; ++position)
      model.labels[model.ordering[position]] = label;
    ++label;
    labeled_end = cluster.last + 1;
  }
}

}  // namespace mlx::classic::density
