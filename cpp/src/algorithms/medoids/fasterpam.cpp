#include "algorithms/medoids/fasterpam.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "simd/medoids.hpp"

namespace mlx::classic::medoids {
namespace {

using distance::PairwiseDistanceProvider;
using simd::kSwapBatchSize;
using simd::MedoidAssignment;

/// The distances from this many points to a batch of candidates fit in the L1 cache.
constexpr std::size_t kBlockPoints = 96;

/// Calls visit(point, its distance to `target`) for every point, in parallel.
template <class Visit>
void visit_distances_to(parallel::Executor& executor,
                        const PairwiseDistanceProvider& pairwise_distances, std::size_t target,
                        const Visit& visit) {
  const PairwiseDistanceProvider::PackedTargets targets(pairwise_distances, {&target, 1});
  parallel::PerWorker<base::Buffer<double>> scratch(executor);
  const parallel::ChunkSchedule schedule(pairwise_distances.size(),
                                         /*iteration_ns=*/4 * pairwise_distances.estimate_pair_ns(),
                                         kBlockPoints);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    const PairwiseDistanceProvider::DistanceBlock block =
        pairwise_distances.compute_block(chunk, targets, /*begin=*/0, /*end=*/1, scratch[chunk]);
    for (std::size_t i = 0; i < chunk.size(); ++i) visit(chunk.begin + i, block[i][0]);
  });
}

/// Makes `medoid` the nearest or second nearest of `assignment`, if `distance` is smaller.
void update_two_nearest(MedoidAssignment& assignment, std::size_t medoid, double distance) {
  if (distance >= assignment.second_distance) return;
  if (distance < assignment.nearest_distance) {
    assignment.second_distance = std::exchange(assignment.nearest_distance, distance);
    assignment.second_medoid = std::exchange(assignment.nearest_medoid, medoid);
  } else {
    assignment.second_distance = distance;
    assignment.second_medoid = medoid;
  }
}

/// The current medoids, and each point's two nearest among them.
class SwapState {
 public:
  SwapState(parallel::Executor& executor, const MedoidProblem& problem,
            std::vector<std::size_t> medoids)
      : executor_(executor),
        pairwise_distances_(problem.pairwise_distances),
        medoids_(std::move(medoids)),
        assignments_(pairwise_distances_.size()),
        // Few enough tasks that merging their sums costs less than computing them.
        n_tasks_(std::clamp<std::size_t>(
            pairwise_distances_.size() / (kBlockPoints + 8 * medoids_.size()), 1, 64)),
        partial_sums_(n_tasks_, (medoids_.size() + 1) * kSwapBatchSize),
        scratch_(executor) {
    std::vector<std::size_t> points(pairwise_distances_.size());
    std::iota(points.begin(), points.end(), 0);
    for (const std::size_t point : points) assignments_[point].weight = problem.weights[point];
    reassign_points(points);
  }

  const std::vector<std::size_t>& medoids() const { return medoids_; }
  double cost() const { return cost_; }

  /// Applies the best swap of a medoid for one of the `candidates`. Returns false if none lowers
  /// the cost.
  bool try_best_swap(data::IndexView candidates) {
    const std::size_t k = medoids_.size();
    const double* removal_costs = compute_swap_costs({pairwise_distances_, candidates});
    const double* addition_costs = removal_costs + k * kSwapBatchSize;
    // A smaller decrease may be rounding error, and accepting it could make the swaps cycle.
    double best_change = -0x1p-44 * cost_;
    std::size_t best_medoid = k, best_candidate = 0;
    for (std::size_t m = 0; m < k; ++m) {
      for (std::size_t c = 0; c < candidates.size(); ++c) {
        const double change = removal_costs[m * kSwapBatchSize + c] + addition_costs[c];
        if (change >= best_change) continue;
        best_change = change;
        best_medoid = m;
        best_candidate = candidates[c];
      }
    }
    if (best_medoid == k) return false;
    apply_swap(best_medoid, best_candidate);
    return true;
  }

 private:
  /// Returns a (k + 1, kSwapBatchSize) matrix: the removal costs of each medoid, and then the
  /// addition costs, as MedoidKernels::add_swap_costs defines them.
  const double* compute_swap_costs(const PairwiseDistanceProvider::PackedTargets& candidates) {
    const std::size_t n = pairwise_distances_.size();
    const parallel::ChunkSchedule schedule(
        n_tasks_,
        double(n) / double(n_tasks_) * kSwapBatchSize * pairwise_distances_.estimate_pair_ns(),
        /*max_grain=*/1);
    executor_.for_each_chunk(schedule, [&](const parallel::Chunk& task) {
      double* removal_costs = partial_sums_[task.index];
      double* addition_costs = removal_costs + medoids_.size() * kSwapBatchSize;
      std::fill_n(removal_costs, partial_sums_.cols(), 0.0);
      const std::size_t end = n * task.end / n_tasks_;
      for (std::size_t begin = n * task.begin / n_tasks_; begin < end; begin += kBlockPoints) {
        const data::IndexView points =
            data::IndexView::range(begin, std::min(kBlockPoints, end - begin));
        const PairwiseDistanceProvider::DistanceBlock block = pairwise_distances_.compute_block(
            points, candidates, /*begin=*/0, candidates.size(), scratch_[task]);
        simd::get_medoid_kernels().add_swap_costs(&assignments_[begin], points.size(), block.data,
                                                  block.stride, removal_costs, addition_costs);
      }
    });
    double* totals = partial_sums_[0];
    for (std::size_t task = 1; task < n_tasks_; ++task)
      std::transform(totals, totals + partial_sums_.cols(), partial_sums_[task], totals,
                     std::plus());
    return totals;
  }

  void apply_swap(std::size_t medoid, std::size_t candidate) {
    medoids_[medoid] = candidate;
    std::vector<std::size_t> stale_points;
    for (std::size_t point = 0; point < assignments_.size(); ++point) {
      const MedoidAssignment& assignment = assignments_[point];
      if (assignment.nearest_medoid == medoid || assignment.second_medoid == medoid)
        stale_points.push_back(point);
    }
    visit_distances_to(executor_, pairwise_distances_, candidate,
                       [&](std::size_t point, double distance) {
                         update_two_nearest(assignments_[point], medoid, distance);
                       });
    reassign_points(stale_points);
  }

  /// Recomputes the two nearest medoids of the `points`, and the total cost.
  void reassign_points(const std::vector<std::size_t>& points) {
    const PairwiseDistanceProvider::PackedTargets targets(pairwise_distances_, medoids_);
    const parallel::ChunkSchedule schedule(
        points.size(), double(medoids_.size()) * (1 + pairwise_distances_.estimate_pair_ns()),
        /*max_grain=*/10 * PairwiseDistanceProvider::kBlockRows);
    executor_.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      pairwise_distances_.for_each_block(
          {&points[chunk.begin], chunk.size()}, targets, /*begin=*/0, medoids_.size(),
          scratch_[chunk],
          [&](std::size_t i, std::size_t first_medoid, const double* distances, std::size_t count) {
            MedoidAssignment& assignment = assignments_[points[chunk.begin + i]];
            if (first_medoid == 0)
              assignment = {base::kInfinity, base::kInfinity, assignment.weight,
                            /*nearest_medoid=*/0, /*second_medoid=*/0};
            for (std::size_t j = 0; j < count; ++j)
              update_two_nearest(assignment, first_medoid + j, distances[j]);
          });
    });
    cost_ = std::transform_reduce(assignments_.begin(), assignments_.end(), 0.0, std::plus(),
                                  [](const MedoidAssignment& assignment) {
                                    return assignment.weight * assignment.nearest_distance;
                                  });
  }

  parallel::Executor& executor_;
  const PairwiseDistanceProvider& pairwise_distances_;
  std::vector<std::size_t> medoids_;
  std::vector<MedoidAssignment> assignments_;
  double cost_ = 0;
  std::size_t n_tasks_;
  /// A row per task, with its part of the result of compute_swap_costs.
  data::DenseMatrix partial_sums_;
  parallel::PerWorker<base::Buffer<double>> scratch_;
};

}  // namespace

void init_kmedoids_plus_plus(parallel::Executor& executor, const MedoidProblem& problem,
                             std::size_t n_clusters, base::Random& random,
                             std::vector<std::size_t>& medoids) {
  const std::size_t n = problem.pairwise_distances.size();
  std::vector<double> costs(n, base::kInfinity), cumulative_weights(n);
  for (std::size_t n_processed = 0; medoids.size() < n_clusters;) {
    for (; n_processed < medoids.size(); ++n_processed) {
      const std::size_t medoid = medoids[n_processed];
      visit_distances_to(
          executor, problem.pairwise_distances, medoid, [&](std::size_t point, double distance) {
            // The cost stays positive, so that a point at distance 0 from a medoid can still be
            // drawn.
            costs[point] = std::min(costs[point], problem.weights[point] * distance + 1e-300);
          });
      costs[medoid] = 0;
    }
    const std::vector<double>& weights = medoids.empty() ? problem.weights : costs;
    std::partial_sum(weights.begin(), weights.end(), cumulative_weights.begin());
    const double threshold = random.uniform() * cumulative_weights.back();
    medoids.push_back(
        std::upper_bound(cumulative_weights.begin(), cumulative_weights.end(), threshold) -
        cumulative_weights.begin());
  }
}

MedoidSolution run_fasterpam(parallel::Executor& executor, const MedoidProblem& problem,
                             std::vector<std::size_t> initial_medoids, std::size_t max_iter,
                             base::Random& random) {
  const std::size_t n = problem.pairwise_distances.size();
  const std::size_t n_batches = std::max<std::size_t>(1, base::ceil_div(n, kSwapBatchSize));
  std::vector<std::size_t> batch_order(n_batches);
  std::iota(batch_order.begin(), batch_order.end(), 0);
  random.shuffle(batch_order);

  SwapState state(executor, problem, std::move(initial_medoids));
  std::size_t n_steps = 0, n_steps_since_swap = 0;
  for (; n_steps_since_swap < n_batches && n_steps / n_batches < max_iter;
       ++n_steps, ++n_steps_since_swap) {
    const std::size_t step_in_pass = n_steps % n_batches;
    const std::size_t begin = batch_order[step_in_pass] * kSwapBatchSize;
    const data::IndexView candidates =
        data::IndexView::range(begin, std::min(kSwapBatchSize, n - begin));
    while (state.try_best_swap(candidates)) n_steps_since_swap = 0;
    if (step_in_pass % 16 == 0) executor.report_progress("k-medoids", step_in_pass, n_batches);
  }
  return {state.medoids(), state.cost(), base::ceil_div(n_steps, n_batches),
          n_steps_since_swap == n_batches};
}

}  // namespace mlx::classic::medoids
