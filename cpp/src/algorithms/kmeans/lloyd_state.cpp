#include "algorithms/kmeans/lloyd_state.hpp"

#include "algorithms/kmeans/empty_clusters.hpp"
#include "algorithms/kmeans/medians.hpp"
#include "data/row_reader.hpp"

namespace mlx::classic::kmeans {

LloydState::LloydState(parallel::Executor& executor, const KMeansProblem& problem,
                       const distance::QuantizedMatrix& quantized,
                       const data::DenseMatrix& initial_centers)
    : executor_(executor),
      problem_(problem),
      assigner_(executor, quantized, initial_centers),
      sums_(executor, problem.rows, problem.weights, problem.statistics, initial_centers.rows()) {}

void LloydState::assign_rows(const data::DenseMatrix& centers) {
  assigner_.assign_rows(
      centers, [&](const parallel::Chunk& chunk, Span<assignment::Reassignment> reassignments) {
        sums_.apply_reassignments(chunk, reassignments);
      });
}

bool LloydState::refill_empty_clusters(const data::DenseMatrix& centers) {
  const std::vector<std::int32_t> empty_clusters = sums_.find_empty_clusters();
  if (empty_clusters.empty()) return false;

  // Exact distances for sparse rows too, so that they break ties as dense rows do.
  const distance::MetricRows& rows = problem_.rows;
  const std::vector<std::int32_t>& labels = assigner_.labels();
  base::Buffer<double> costs(rows.size());
  parallel::PerWorker<data::RowReader> readers(executor_);
  executor_.for_each_chunk(rows.make_schedule(/*work_ns=*/3), [&](const parallel::Chunk& chunk) {
    const auto get_center = [&](std::size_t i) { return centers[labels[chunk.begin + i]]; };
    distance::compute_paired_distances(readers[chunk], rows, chunk, get_center,
                                       &costs[chunk.begin]);
  });

  std::vector<assignment::Reassignment> reassignments;
  for (const auto [row, rank] : select_reassignable_rows(executor_, problem_, centers, labels,
                                                         costs, empty_clusters.size())) {
    reassignments.push_back({row, labels[row], empty_clusters[rank]});
    assigner_.override_label(row, empty_clusters[rank]);
  }
  // Outside a parallel loop, a default Chunk identifies the calling thread.
  sums_.apply_reassignments(parallel::Chunk{}, reassignments);
  return !reassignments.empty();
}

void LloydState::update_centers(data::DenseMatrix& centers) {
  const std::vector<std::int32_t> clusters = sums_.pop_changed_clusters();
  if (problem_.space.metric() == Metric::manhattan) {
    return update_medians(executor_, problem_.rows.matrix(), problem_.weights, assigner_.labels(),
                          clusters, centers);
  }
  const parallel::ChunkSchedule schedule(clusters.size(), sums_.estimate_mean_ns(),
                                         /*max_grain=*/4);
  executor_.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    base::Buffer<double> scratch;
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
      if (sums_.compute_weight(clusters[i]) == 0) continue;
      sums_.compute_mean(clusters[i], centers[clusters[i]]);
      problem_.space.transform_rows(centers[clusters[i]], /*row_count=*/1, scratch);
    }
  });
}

}  // namespace mlx::classic::kmeans
