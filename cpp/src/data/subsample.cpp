#include "data/subsample.hpp"

#include <algorithm>

namespace mlx::classic::data {
namespace {

/// Calls compare_exchange(a, b), with a < b, for each comparator of a sorting network for `count`
/// values: Batcher's merge exchange (Knuth, The Art of Computer Programming, section 5.2.2).
template <class CompareExchange>
void run_sorting_network(std::size_t count, const CompareExchange& compare_exchange) {
  std::size_t highest_bit = 1;
  while (2 * highest_bit < count) highest_bit *= 2;
  for (std::size_t bit = highest_bit; bit > 0; bit /= 2) {
    const auto run_pass = [&](std::size_t distance, std::size_t bit_value) {
      for (std::size_t a = 0; a + distance < count; ++a) {
        if ((a & bit) == bit_value) compare_exchange(a, a + distance);
      }
    };
    run_pass(bit, /*bit_value=*/0);
    for (std::size_t higher_bit = highest_bit; higher_bit > bit; higher_bit /= 2)
      run_pass(higher_bit - bit, bit);
  }
}

}  // namespace

std::vector<std::size_t> sample_evenly_spaced(std::size_t row_count, std::size_t max_size) {
  // Selects the midpoint of each of row_indices.size() equal intervals.
  std::vector<std::size_t> row_indices(std::min(row_count, max_size));
  for (std::size_t i = 0; i < row_indices.size(); ++i)
    row_indices[i] = (2 * i + 1) * row_count / (2 * row_indices.size());
  return row_indices;
}

std::vector<double> estimate_column_medians(MatrixView x) {
  const std::vector<std::size_t> row_indices = sample_evenly_spaced(x.rows());
  std::vector<double> medians(x.cols());
  // A sorting network has no data-dependent branches, so it vectorizes across a block of columns.
  constexpr std::size_t kMaxBlockColumns = 64;
  double block[kDefaultSampleSize][kMaxBlockColumns];
  for (std::size_t first_column = 0; first_column < x.cols(); first_column += kMaxBlockColumns) {
    const std::size_t column_count = std::min(kMaxBlockColumns, x.cols() - first_column);
    for (std::size_t i = 0; i < row_indices.size(); ++i) {
      for (std::size_t j = 0; j < column_count; ++j)
        block[i][j] = x(row_indices[i], first_column + j);
    }
    run_sorting_network(row_indices.size(), [&](std::size_t a, std::size_t b) {
      for (std::size_t j = 0; j < column_count; ++j) {
        const double min_value = std::min(block[a][j], block[b][j]);
        block[b][j] = std::max(block[b][j], block[a][j]);
        block[a][j] = min_value;
      }
    });
    std::copy_n(block[row_indices.size() / 2], column_count, &medians[first_column]);
  }
  return medians;
}

}  // namespace mlx::classic::data
