#include "data/row_order.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "data/sparse.hpp"

namespace mlx::classic::data {
namespace {

/// A three-way comparison, which returns -1, 0 or 1. NaN equals NaN, and is above all numbers.
int compare_values(double a, double b) {
  if (a < b) return -1;
  return a > b ? 1 : int(std::isnan(a)) - int(std::isnan(b));
}

int compare_dense_rows(MatrixView x, std::size_t x_row, MatrixView y, std::size_t y_row) {
  int order = 0;
  for (std::size_t j = 0; j < x.cols() && order == 0; ++j)
    order = compare_values(x(x_row, j), y(y_row, j));
  return order;
}

int compare_sparse_rows(MatrixView x, std::size_t a, std::size_t b) {
  std::size_t i = x.row_offset(a), j = x.row_offset(b);
  const std::size_t a_end = x.row_offset(a + 1), b_end = x.row_offset(b + 1);
  int order = 0;
  visit_csr_arrays(x, [&](const auto* values, const auto* columns) {
    for (; i < a_end && j < b_end && order == 0; ++i, ++j) {
      order = compare_values(double(columns[i]), double(columns[j]));
      if (order == 0) order = compare_values(values[i], values[j]);
    }
  });
  return order != 0 ? order : int(i < a_end) - int(j < b_end);
}

/// A multiplicative hash. The factor is 2^64 divided by the golden ratio.
std::uint64_t mix_bits(std::uint64_t bits) {
  bits = (bits ^ (bits >> 32)) * 0x9e3779b97f4a7c15;
  return bits ^ (bits >> 29);
}

/// A hash of the multiset of distances in `row` at the indices [begin, end).
template <class T>
std::uint64_t hash_distances(const T* row, const std::size_t* begin, const std::size_t* end) {
  std::uint64_t hash = 0;
  for (; begin != end; ++begin) {
    const double distance = row[*begin];
    std::uint64_t bits = 0;
    std::memcpy(&bits, &distance, sizeof bits);
    hash += mix_bits(bits << 1);  // drops the sign bit, so that -0 equals 0
  }
  return hash;
}

/// A range of positions in the list of rows whose order is not decided yet.
struct TiedRange {
  std::size_t begin, end;
};

/// Sorts the range by get_key(row), and appends the ranges of equal keys to `tied`.
template <class GetKey>
void refine_range(TiedRange range, const GetKey& get_key, std::vector<std::size_t>& rows,
                  std::vector<TiedRange>& tied) {
  std::sort(rows.data() + range.begin, rows.data() + range.end,
            [&](std::size_t a, std::size_t b) { return get_key(a) < get_key(b); });
  for (std::size_t begin = range.begin, end = begin; begin < range.end; begin = end) {
    for (++end; end < range.end && get_key(rows[end]) == get_key(rows[begin]);) ++end;
    if (end - begin > 1) tied.push_back({begin, end});
  }
}

/// Returns for each row a hash of its distances to each group, which does not depend on the groups'
/// order.
std::vector<std::uint64_t> hash_distance_profiles(parallel::Executor& executor,
                                                  MatrixView distances,
                                                  const std::vector<std::size_t>& group_offsets,
                                                  const std::vector<std::size_t>& rows) {
  std::vector<std::uint64_t> hashes(distances.rows());
  const parallel::ChunkSchedule schedule(rows.size(), double(rows.size()));
  executor.parallel_for(schedule, [&](std::size_t i) {
    std::uint64_t total = 0;
    for (std::size_t group = 0; group + 1 < group_offsets.size(); ++group) {
      const std::size_t *begin = rows.data() + group_offsets[group],
                        *end = rows.data() + group_offsets[group + 1];
      const std::uint64_t hash = distances.dtype() == DType::float32
                                     ? hash_distances(distances.row<float>(rows[i]), begin, end)
                                     : hash_distances(distances.row<double>(rows[i]), begin, end);
      total += mix_bits(hash);
    }
    hashes[rows[i]] = total;
  });
  return hashes;
}

}  // namespace

void sort_rows_by_values(parallel::Executor& executor, MatrixView x, std::size_t* begin,
                         std::size_t* end) {
  std::size_t comparison_count = 0;
  std::sort(begin, end, [&](std::size_t a, std::size_t b) {
    if (++comparison_count % 65536 == 0) executor.check_cancellation();
    return (x.is_sparse() ? compare_sparse_rows(x, a, b) : compare_dense_rows(x, a, x, b)) < 0;
  });
}

bool contains_all_rows(parallel::Executor& executor, MatrixView x, MatrixView subset) {
  std::vector<std::size_t> rows(subset.rows());
  std::iota(rows.begin(), rows.end(), 0);
  sort_rows_by_values(executor, subset, rows.data(), rows.data() + rows.size());
  const auto are_equal = [&](std::size_t a, std::size_t b) {
    return compare_dense_rows(subset, a, subset, b) == 0;
  };
  rows.erase(std::unique(rows.begin(), rows.end(), are_equal), rows.end());
  std::vector<bool> has_match(rows.size());
  for (std::size_t row = 0; row < x.rows(); ++row) {
    const auto match = std::partition_point(rows.begin(), rows.end(), [&](std::size_t candidate) {
      return compare_dense_rows(subset, candidate, x, row) < 0;
    });
    if (match != rows.end() && compare_dense_rows(subset, *match, x, row) == 0)
      has_match[match - rows.begin()] = true;
    if (row % 1024 == 0) executor.check_cancellation();
  }
  return std::find(has_match.begin(), has_match.end(), false) == has_match.end();
}

// Partition refinement, as in canonical graph labeling: tied rows are separated by their distances
// to each row whose position is final. When none of those is left, any tied row is made final.
void sort_rows_by_distances(parallel::Executor& executor, MatrixView distances,
                            const std::vector<std::size_t>& group_offsets,
                            std::vector<std::size_t>& rows) {
  const std::vector<std::uint64_t> hashes =
      hash_distance_profiles(executor, distances, group_offsets, rows);
  std::vector<TiedRange> tied, refined;
  for (std::size_t group = 0; group + 1 < group_offsets.size(); ++group) {
    refine_range(
        {group_offsets[group], group_offsets[group + 1]},
        [&](std::size_t row) { return hashes[row]; }, rows, tied);
  }

  std::vector<std::size_t> pivots;
  // Appends the rows in `range` that are in none of the ranges from `first` to `last`.
  const auto append_pivots = [&](TiedRange range, const TiedRange* first, const TiedRange* last) {
    for (; first != last; range.begin = first++->end)
      pivots.insert(pivots.end(), rows.data() + range.begin, rows.data() + first->begin);
    pivots.insert(pivots.end(), rows.data() + range.begin, rows.data() + range.end);
  };
  append_pivots({0, rows.size()}, tied.data(), tied.data() + tied.size());
  for (std::size_t next = 0; !tied.empty(); ++next) {
    if (next == pivots.size()) pivots.push_back(rows[tied.front().begin++]);
    const auto get_distance = [&, pivot = pivots[next]](std::size_t row) {
      return distances(pivot, row);
    };
    refined.clear();
    for (const TiedRange range : tied) {
      const std::size_t first = refined.size();
      refine_range(range, get_distance, rows, refined);
      append_pivots(range, refined.data() + first, refined.data() + refined.size());
    }
    std::swap(tied, refined);
    executor.check_cancellation();
  }
}

}  // namespace mlx::classic::data
