// Canonical distances from one sparse query to a block of sparse rows. Each pair's terms are summed
// in the order of data::CanonicalSum, but one pass over the columns serves the whole block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/sparse_row.hpp"
#include "distance/metric_rows.hpp"

namespace mlx::classic::distance {

class SparseBlock {
 public:
  static constexpr std::size_t kMaxRows = 256;

  SparseBlock() = default;
  /// Copies the entries of at most kMaxRows selected rows.
  SparseBlock(const MetricRows& rows, data::IndexView selection);

  std::size_t size() const { return n_rows_; }
  /// The estimated time for one pair, given the mean nnz of a query and of a row of the block.
  static double estimate_pair_ns(double query_nnz, double row_nnz) {
    return 2 + 0.2 * query_nnz + 0.5 * row_nnz;
  }

  /// Writes the reduced distances from `query` to the size() rows.
  void compute_distances(const data::SparseRow& query, double* out) const;

 private:
  /// The number of partial sums in the canonical order.
  static constexpr std::size_t kLanes = 8;

  struct Entry {
    std::uint32_t column;
    /// The partial sum that receives this entry's term: lane * kMaxRows + row.
    std::uint32_t sum_index;
    double value;
  };

  /// The columns from `tail_begin_` on are added to lane 0, after the lanes have been reduced.
  std::size_t get_lane(std::size_t column) const {
    return column < tail_begin_ ? column % kLanes : 0;
  }
  /// Sets out[row] to the sum of compute_term(difference) over all columns.
  template <class ComputeTerm>
  void sum_terms(const data::SparseRow& query, const ComputeTerm& compute_term, double* out) const;

  /// Sorted by column, and terminated by a sentinel.
  std::vector<Entry> entries_;
  std::size_t n_rows_ = 0, n_dims_ = 0;
  /// `n_dims_`, rounded down to a multiple of kLanes.
  std::size_t tail_begin_ = 0;
  bool is_squared_l2_ = false;
};

}  // namespace mlx::classic::distance
