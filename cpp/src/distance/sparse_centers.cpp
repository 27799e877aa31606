#include "distance/sparse_centers.hpp"

#include <algorithm>

#include "base/tie_breaking.hpp"
#include "data/sparse.hpp"
#include "simd/linalg.hpp"

namespace mlx::classic::distance {

SparseCenters::SparseCenters(parallel::Executor& executor, const MetricRows& rows,
                             const data::DenseMatrix& centers, AccessPattern access)
    : rows_(rows),
      centers_(centers),
      product_(executor, centers.view(),
               /*expected_nnz=*/access == AccessPattern::all_centers
                   ? double(rows.size()) * data::get_mean_row_nnz(rows.matrix())
                   : 0),
      squared_norms_(centers.rows()),
      relative_error_(0x1p-50 * double(8 + centers.cols())),
      center_entries_(centers.rows()),
      center_entries_once_(centers.rows()) {
  const parallel::ChunkSchedule schedule(centers.rows(),
                                         /*iteration_ns=*/0.2 * double(centers.cols()),
                                         /*max_grain=*/1);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    const double* center = centers[chunk.index];
    simd::get_linalg_kernels().gemv({&center, /*n_rows=*/1, /*first_col=*/0, centers.cols()},
                                    center, &squared_norms_[chunk.index]);
  });
  max_norm_center_ = base::find_argmax(squared_norms_);
}

parallel::ChunkSchedule SparseCenters::make_schedule() const {
  return {rows_.size(),
          /*iteration_ns=*/30 +
              data::get_mean_row_nnz(rows_.matrix()) * (2 + 0.2 * double(centers_.rows())),
          /*max_grain=*/256};
}

void SparseCenters::Scanner::set_query(std::size_t row) {
  query_.read(parent_.rows_, row);
  query_squared_norm_ = compute_reduced_norm(query_, parent_.rows_.space().distance_params());
}

double SparseCenters::Scanner::compute_distance(std::size_t center) {
  dot_products_[center] =
      parent_.product_.dot(center, query_.columns(), query_.values(), query_.size());
  return refine_distance(center);
}

double SparseCenters::Scanner::compute_exact_distance(std::size_t center) {
  const MetricSpace& space = parent_.rows_.space();
  data::SparseRow& entries = parent_.center_entries_[center];
  std::call_once(parent_.center_entries_once_[center],
                 [&] { entries.assign_nonzeros(parent_.centers_[center], space.n_dims()); });
  // Merging two lists of entries is faster than the dense kernel only for a very sparse center.
  if (16 * entries.size() < space.n_dims())
    return compute_reduced_distance(query_, entries, space.distance_params());
  dense_query_.resize(space.n_dims());
  for (std::size_t i = 0; i < query_.size(); ++i)
    dense_query_[query_.columns()[i]] = query_.values()[i];
  const double distance =
      space.compute_reduced_distance(dense_query_.data(), parent_.centers_[center]);
  for (std::size_t i = 0; i < query_.size(); ++i) dense_query_[query_.columns()[i]] = 0;
  return distance;
}

void SparseCenters::Scanner::compute_dot_products() {
  std::fill(dot_products_.begin(), dot_products_.end(), 0.0);
  parent_.product_.add_dot_products(query_.columns(), query_.values(), query_.size(),
                                    dot_products_.data());
}

double SparseCenters::Scanner::refine_distance(std::size_t center) {
  const double estimate = estimate_distance(center);
  return estimate >= kCancellationThreshold * get_norm_sum(center) ? estimate
                                                                   : compute_exact_distance(center);
}

std::int32_t SparseCenters::Scanner::find_nearest_center() {
  const std::size_t n_centers = parent_.squared_norms_.size();
  double best_estimate = base::kInfinity, second_best_estimate = base::kInfinity;
  std::int32_t best = -1;
  for (std::size_t c = 0; c < n_centers; ++c) {
    const double estimate = estimate_distance(c);
    // A branchless form of `if (estimate < best_estimate) best = c`.
    best += (std::int32_t(c) - best) & -std::int32_t(estimate < best_estimate);
    second_best_estimate = std::min(second_best_estimate, std::max(estimate, best_estimate));
    best_estimate = std::min(best_estimate, estimate);
  }
  if (best < 0) return best;
  const double upper_bound = best_estimate + get_error_bound(best);
  if (second_best_estimate - get_error_bound(parent_.max_norm_center_) > upper_bound) return best;

  // Several centers may be nearest, so compare their canonical distances.
  const auto find_nearest_exact = [&] {
    double best_distance = base::kInfinity;
    for (std::size_t c = 0; c < n_centers; ++c) {
      const bool is_candidate = estimate_distance(c) - get_error_bound(c) <= upper_bound;
      const double distance = is_candidate ? compute_exact_distance(c) : best_distance;
      best = distance < best_distance ? std::int32_t(c) : best;
      best_distance = std::min(best_distance, distance);
    }
    return best;
  };
  // A normalized zero row has one entry, in the column after the last feature.
  const bool is_zero_row =
      query_.size() == 0 || query_.columns()[0] >= parent_.rows_.space().n_features();
  if (!is_zero_row) return find_nearest_exact();
  std::call_once(parent_.zero_row_center_once_,
                 [&] { parent_.zero_row_center_ = find_nearest_exact(); });
  return parent_.zero_row_center_;
}

}  // namespace mlx::classic::distance
