// An inverted index of sparse points: for each column, a posting list of the points that store it.
//
// A reduced distance is estimated as norm(query) + norm(point) - overlap(query, point), where
// `norm` is the squared L2 or the L1 norm. The overlap has one term per shared column, 2 a b for
// squared L2 and |a| + |b| - |a - b| for L1, so a query reads only the posting lists of its own
// columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.hpp"
#include "data/sparse_row.hpp"
#include "distance/metric_rows.hpp"
#include "distance/sparse_distance.hpp"

namespace mlx::classic::distance {

class InvertedIndex {
 public:
  /// Borrows the matrix, the space and the row indices of `points`.
  InvertedIndex(parallel::Executor& executor, const MetricRows& points);

  /// The estimated time for one query.
  double query_ns() const { return query_ns_; }

  /// One thread's state for one query at a time. Distances are reduced unless stated otherwise.
  class Scanner {
   public:
    /// Computes the overlap of `queries[query_id]` with every point.
    void set_query(const InvertedIndex& index, const MetricRows& queries, std::size_t query_id);

    /// norm(query) + norm(point). The rounding error of an estimate is proportional to it.
    double get_norm_sum(std::size_t point_id) const {
      return query_norm_ + index_->norms_[point_id];
    }
    double estimate_distance(std::size_t point_id) const {
      return get_norm_sum(point_id) - overlaps_[point_id];
    }
    /// A lower bound on the canonical distance.
    double get_lower_bound(std::size_t point_id) const {
      return lower_bound_factor_ * get_norm_sum(point_id) - overlaps_[point_id] - kUnderflowError;
    }
    /// The canonical distance.
    double compute_exact_distance(std::size_t point_id);

    /// The lowest id from `point_id` on that may be within `radius`, or else the number of points.
    std::size_t find_next_candidate(std::size_t point_id, double radius) const;
    /// Writes the distances to all points in the metric's units, accurate to at least ten digits.
    void compute_all_distances(double* distances);

   private:
    const InvertedIndex* index_ = nullptr;
    data::SparseRow query_, point_;
    double query_norm_ = 0;
    /// 1 minus the relative rounding error of an estimate and of the canonical sum.
    double lower_bound_factor_ = 1;
    base::Buffer<double> overlaps_;
  };

 private:
  MetricRows points_;
  /// The posting lists, in CSC format.
  std::vector<std::size_t> indptr_;
  base::Buffer<std::uint32_t> point_ids_;
  base::Buffer<double> values_;
  /// Each point's reduced distance from the origin.
  std::vector<double> norms_;
  std::size_t max_nnz_ = 0;
  double query_ns_;
};

}  // namespace mlx::classic::distance
