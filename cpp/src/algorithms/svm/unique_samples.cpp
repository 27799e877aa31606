#include "algorithms/svm/unique_samples.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/random.hpp"

namespace mlx::classic::svm {
namespace {

/// Returns -1, 0 or 1.
template <class T>
int compare_lexicographically(const T* a, const T* b, std::size_t size) {
  const auto [a_mismatch, b_mismatch] = std::mismatch(a, a + size, b);
  if (a_mismatch == a + size) return 0;
  return *a_mismatch < *b_mismatch ? -1 : 1;
}

}  // namespace

std::vector<ClassSamples> find_unique_samples(parallel::Executor& executor, MatrixView x,
                                              const SampleCosts& costs, Kernel kernel) {
  const bool is_precomputed = kernel == Kernel::precomputed;
  const auto compare_rows = [&](std::size_t a, std::size_t b) {
    if (is_precomputed) return int(a > b) - int(a < b);
    return x.dtype() == DType::float32
               ? compare_lexicographically(x.row<float>(a), x.row<float>(b), x.cols())
               : compare_lexicographically(x.row<double>(a), x.row<double>(b), x.cols());
  };
  std::vector<ClassSamples> classes(costs.classes.size());
  for (std::size_t row = 0; row < x.rows(); ++row) {
    if (costs.get_class_index(row) >= 0) classes[costs.get_class_index(row)].rows.push_back(row);
  }
  executor.for_each_chunk(
      parallel::ChunkSchedule(classes.size(),
                              /*iteration_ns=*/200 * double(x.rows()) / double(classes.size()),
                              /*max_grain=*/1),
      [&](const parallel::Chunk& chunk) {
        std::vector<std::size_t>& rows = classes[chunk.index].rows;
        std::vector<UniqueSample>& samples = classes[chunk.index].unique_samples;
        std::size_t n_comparisons = 0;
        std::stable_sort(rows.begin(), rows.end(), [&](std::size_t a, std::size_t b) {
          if (++n_comparisons % 4096 == 0) executor.check_cancellation(chunk);
          return compare_rows(a, b) < 0;
        });
        for (std::size_t i = 0; i < rows.size(); ++i) {
          if (i == 0 || compare_rows(rows[i - 1], rows[i]) != 0)
            samples.push_back({/*begin=*/i, /*end=*/i, /*weight=*/0});
          ++samples.back().end;
          samples.back().weight += costs.weights[rows[i]];
        }
        // The first working set consists of the first samples, which should be representative.
        if (!is_precomputed) base::Random(0).shuffle(samples);
      });

  std::vector<std::size_t> order(classes.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    const ClassSamples &left = classes[a], &right = classes[b];
    const std::size_t n_left = left.unique_samples.size(), n_right = right.unique_samples.size();
    for (std::size_t i = 0; i < std::min(n_left, n_right); ++i) {
      if (const int sign = compare_rows(left.get_first_row(left.unique_samples[i]),
                                        right.get_first_row(right.unique_samples[i])))
        return sign < 0;
    }
    return std::pair(n_left, left.rows[0]) < std::pair(n_right, right.rows[0]);
  });
  for (std::size_t rank = 0; rank < order.size(); ++rank) classes[order[rank]].rank = rank;
  return classes;
}

}  // namespace mlx::classic::svm
