// Squared Euclidean distances from sparse rows to dense centers.
//
// A distance is estimated as |x|^2 + |c|^2 - 2 x.c, with a proven error bound. The canonical
// distance decides every comparison that the bounds cannot.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "data/dense_matrix.hpp"
#include "data/sparse_row.hpp"
#include "distance/metric_rows.hpp"
#include "distance/sparse_distance.hpp"
#include "linalg/sparse_dense_product.hpp"

namespace mlx::classic::distance {

class SparseCenters {
 public:
  /// How many centers each row will be compared with. It selects their layout, and affects only
  /// speed and rounding.
  enum class AccessPattern : std::uint8_t { all_centers, single_center };

  /// Borrows `rows` and `centers`.
  SparseCenters(parallel::Executor& executor, const MetricRows& rows,
                const data::DenseMatrix& centers,
                AccessPattern access = AccessPattern::all_centers);

  /// A schedule for a parallel loop that compares every row with every center.
  parallel::ChunkSchedule make_schedule() const;

  /// One thread's state for one row at a time. All distances are squared.
  class Scanner {
   public:
    explicit Scanner(const SparseCenters& centers)
        : parent_(centers), dot_products_(centers.product_.padded_size()) {}

    void set_query(std::size_t row);
    /// The distance to one center, accurate to at least ten digits.
    double compute_distance(std::size_t center);
    /// The canonical distance.
    double compute_exact_distance(std::size_t center);
    /// |x|^2 + |c|^2. Rounding errors are proportional to it.
    double get_norm_sum(std::size_t center) const {
      return query_squared_norm_ + parent_.squared_norms_[center];
    }
    /// Bounds the difference between estimate_distance and the canonical distance.
    double get_error_bound(std::size_t center) const {
      return parent_.relative_error_ * get_norm_sum(center) + kUnderflowError;
    }

    /// Multiplies the query with all centers. The methods below require it.
    void compute_dot_products();
    double estimate_distance(std::size_t center) const {
      return get_norm_sum(center) - 2 * dot_products_[center];
    }
    /// The estimate if it is accurate to ten digits, and otherwise the canonical distance.
    double refine_distance(std::size_t center);
    /// The center at the lowest canonical distance; the lowest index among ties. Returns -1 if no
    /// estimate is finite.
    std::int32_t find_nearest_center();

   private:
    const SparseCenters& parent_;
    data::SparseRow query_;
    double query_squared_norm_ = 0;
    std::vector<double> dot_products_;
    /// Scratch for the densified query. All zero between calls.
    std::vector<double> dense_query_;
  };

  /// Calls visit(row, scanner) for each row in a chunk of make_schedule(). The scanner holds that
  /// row and its dot products.
  template <class Visit>
  void for_each_row(const parallel::Chunk& chunk, const Visit& visit) const {
    Scanner scanner(*this);
    for (std::size_t row = chunk.begin; row < chunk.end; ++row) {
      scanner.set_query(row);
      scanner.compute_dot_products();
      visit(row, scanner);
    }
  }

 private:
  const MetricRows& rows_;
  const data::DenseMatrix& centers_;
  linalg::SparseDenseProduct product_;
  std::vector<double> squared_norms_;
  /// The center with the largest norm, and so the largest error bound.
  std::size_t max_norm_center_;
  /// The error of an estimate relative to get_norm_sum: 8 unit roundoffs (2^-53 each) per column,
  /// and for 8 further operations.
  double relative_error_;
  /// Each center's nonzero entries, computed on first use. Initial centers are as sparse as the
  /// rows, and need many exact distances, because they tie for rows that share no column with them.
  mutable std::vector<data::SparseRow> center_entries_;
  mutable std::vector<std::once_flag> center_entries_once_;
  /// The nearest center of every all-zero row, computed on first use.
  mutable std::int32_t zero_row_center_ = 0;
  mutable std::once_flag zero_row_center_once_;
};

}  // namespace mlx::classic::distance
