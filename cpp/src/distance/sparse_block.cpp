#include "distance/sparse_block.hpp"

#include <algorithm>
#include <cmath>

#include "simd/distance.hpp"

namespace mlx::classic::distance {

SparseBlock::SparseBlock(const MetricRows& rows, data::IndexView selection)
    : n_rows_(selection.size()),
      n_dims_(rows.n_dims()),
      tail_begin_(n_dims_ / kLanes * kLanes),
      is_squared_l2_(rows.space().distance_params().norm == simd::Norm::squared_l2) {
  data::SparseRow point;
  for (std::size_t row = 0; row < n_rows_; ++row) {
    point.read(rows, selection[row]);
    for (std::size_t i = 0; i < point.size(); ++i) {
      const std::uint32_t column = point.columns()[i];
      entries_.push_back(
          {column, std::uint32_t(get_lane(column) * kMaxRows + row), point.values()[i]});
    }
  }
  std::sort(entries_.begin(), entries_.end(),
            [](const Entry& a, const Entry& b) { return a.column < b.column; });
  entries_.push_back({UINT32_MAX, 0, 0});  // The sentinel, whose column is above all others.
}

template <class ComputeTerm>
void SparseBlock::sum_terms(const data::SparseRow& query, const ComputeTerm& compute_term,
                            double* out) const {
  alignas(64) double sums[kLanes * kMaxRows] = {};
  double matched_sums[kMaxRows];
  const std::size_t n_rows = n_rows_;
  const Entry* entry = entries_.data();
  std::size_t query_offset = 0;

  // Consumes the block's entries in the columns below `end`, where the query must be 0.
  const auto add_unmatched_entries = [&](std::size_t end) {
    for (; entry->column < end; ++entry) sums[entry->sum_index] += compute_term(entry->value);
  };
  // Consumes the entries of both the query and the block in the columns below `end`.
  const auto add_columns = [&](std::size_t end) {
    for (; query_offset < query.size() && query.columns()[query_offset] < end; ++query_offset) {
      const std::size_t column = query.columns()[query_offset];
      const double query_value = query.values()[query_offset];
      add_unmatched_entries(column);
      // Update all rows as if they were 0 in this column, then overwrite those that store it.
      std::size_t n_matched = 0;
      for (; entry[n_matched].column == column; ++n_matched) {
        const Entry& match = entry[n_matched];
        matched_sums[n_matched] = sums[match.sum_index] + compute_term(query_value - match.value);
      }
      double* lane_sums = sums + get_lane(column) * kMaxRows;
      for (std::size_t row = 0; row < n_rows; ++row) lane_sums[row] += compute_term(query_value);
      for (std::size_t i = 0; i < n_matched; ++i, ++entry) sums[entry->sum_index] = matched_sums[i];
    }
    add_unmatched_entries(end);
  };

  add_columns(tail_begin_);
  for (std::size_t row = 0; row < n_rows; ++row) {
    const auto sum_lane_pair = [&](std::size_t lane) {
      return sums[lane * kMaxRows + row] + sums[(lane + kLanes / 2) * kMaxRows + row];
    };
    sums[row] = (sum_lane_pair(0) + sum_lane_pair(2)) + (sum_lane_pair(1) + sum_lane_pair(3));
  }
  add_columns(n_dims_);
  std::copy_n(sums, n_rows, out);
}

void SparseBlock::compute_distances(const data::SparseRow& query, double* out) const {
  if (is_squared_l2_) {
    sum_terms(query, [](double difference) { return difference * difference; }, out);
  } else {
    sum_terms(query, [](double difference) { return std::abs(difference); }, out);
  }
}

}  // namespace mlx::classic::distance
