#include "distance/inverted_index.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/system_limits.hpp"
#include "data/sparse.hpp"
#include "simd/distance.hpp"

namespace mlx::classic::distance {

// A parallel counting sort by column. Each chunk of points has its own segment of every posting
// list, so the chunks fill the lists concurrently.
InvertedIndex::InvertedIndex(parallel::Executor& executor, const MetricRows& points)
    : points_(points), norms_(points.size()), query_ns_(double(points.size())) {
  const std::size_t n_points = points.size(), n_dims = points.n_dims();
  // Per column, 8 bytes each for `indptr_`, one chunk's cursors and the vector they are copied
  // from.
  base::check_memory_limit(24 * double(n_dims), "the inverted index", "use fewer features");
  const double mean_nnz = data::get_mean_row_nnz(points.matrix());
  parallel::ChunkSchedule schedule(n_points, /*iteration_ns=*/10 + 5 * mean_nnz);
  // A chunk needs `n_dims` counters, so it must have several times as many entries.
  const auto max_chunks = std::size_t(1 + double(n_points) * mean_nnz / double(4 * n_dims));
  schedule.grain = base::ceil_div(n_points, std::min(executor.n_threads(), max_chunks));
  const auto parallel_for_points = [&](const auto& visit) {
    executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      data::SparseRow point;
      for (std::size_t point_id = chunk.begin; point_id < chunk.end; ++point_id) {
        if (point_id % 1024 == 0) executor.check_cancellation(chunk);
        point.read(points, point_id);
        visit(chunk.index, point_id, point);
      }
    });
  };

  // cursors[chunk][column] first counts the entries, and then holds the next offset to write.
  std::vector<std::vector<std::size_t>> cursors(schedule.n_chunks(),
                                                std::vector<std::size_t>(n_dims));
  std::vector<std::size_t> chunk_max_nnz(schedule.n_chunks());
  parallel_for_points([&](std::size_t chunk, std::size_t point_id, const data::SparseRow& point) {
    for (std::size_t i = 0; i < point.size(); ++i) ++cursors[chunk][point.columns()[i]];
    norms_[point_id] = compute_reduced_norm(point, points.space().distance_params());
    if (point.size() > chunk_max_nnz[chunk]) chunk_max_nnz[chunk] = point.size();
  });
  max_nnz_ = *std::max_element(chunk_max_nnz.begin(), chunk_max_nnz.end());

  indptr_.resize(n_dims + 1);
  std::size_t nnz = 0;
  for (std::size_t column = 0; column < n_dims; ++column) {
    for (std::vector<std::size_t>& chunk_cursors : cursors)
      nnz += std::exchange(chunk_cursors[column], nnz);
    indptr_[column + 1] = nnz;
    // A query reads a posting list with a probability proportional to its length.
    query_ns_ += 0.5 * std::pow(double(nnz - indptr_[column]), 2) / double(n_points);
  }

  point_ids_.resize(nnz);
  values_.resize(nnz);
  parallel_for_points([&](std::size_t chunk, std::size_t point_id, const data::SparseRow& point) {
    for (std::size_t i = 0; i < point.size(); ++i) {
      const std::size_t offset = cursors[chunk][point.columns()[i]]++;
      point_ids_[offset] = std::uint32_t(point_id);
      values_[offset] = point.values()[i];
    }
  });
}

void InvertedIndex::Scanner::set_query(const InvertedIndex& index, const MetricRows& queries,
                                       std::size_t query_id) {
  index_ = &index;
  const simd::DistanceParams& params = index.points_.space().distance_params();
  query_.read(queries, query_id);
  query_norm_ = compute_reduced_norm(query_, params);
  // Allows 8 unit roundoffs (2^-53 each) per entry of either row, and for 8 further operations.
  lower_bound_factor_ = 1 - 0x1p-50 * double(8 + query_.size() + index.max_nnz_);
  overlaps_.assign(index.norms_.size(), 0.0);
  double* const overlaps = overlaps_.data();
  const std::uint32_t* const point_ids = index.point_ids_.data();
  const double* const values = index.values_.data();
  for (std::size_t i = 0; i < query_.size(); ++i) {
    const std::size_t column = query_.columns()[i];
    const std::size_t begin = index.indptr_[column], end = index.indptr_[column + 1];
    const double query_value = query_.values()[i];
    if (params.norm == simd::Norm::squared_l2) {
      for (std::size_t k = begin; k < end; ++k)
        overlaps[point_ids[k]] += 2 * query_value * values[k];
    } else {
      for (std::size_t k = begin; k < end; ++k) {
        overlaps[point_ids[k]] +=
            std::abs(query_value) + std::abs(values[k]) - std::abs(query_value - values[k]);
      }
    }
  }
}

double InvertedIndex::Scanner::compute_exact_distance(std::size_t point_id) {
  point_.read(index_->points_, point_id);
  return compute_reduced_distance(query_, point_, index_->points_.space().distance_params());
}

std::size_t InvertedIndex::Scanner::find_next_candidate(std::size_t point_id, double radius) const {
  // Tests get_lower_bound(point_id) > radius, with the query's terms moved out of the loop.
  const double threshold = radius - lower_bound_factor_ * query_norm_ + kUnderflowError;
  const double *norms = index_->norms_.data(), *overlaps = overlaps_.data();
  while (point_id < overlaps_.size() &&
         lower_bound_factor_ * norms[point_id] - overlaps[point_id] > threshold)
    ++point_id;
  return point_id;
}

void InvertedIndex::Scanner::compute_all_distances(double* distances) {
  for (std::size_t point_id = 0; point_id < overlaps_.size(); ++point_id) {
    const double estimate = estimate_distance(point_id);
    distances[point_id] = estimate > kCancellationThreshold * get_norm_sum(point_id)
                              ? estimate
                              : compute_exact_distance(point_id);
  }
  index_->points_.space().reduced_to_distance(distances, overlaps_.size());
}

}  // namespace mlx::classic::distance
