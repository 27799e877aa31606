// Sums the terms of a sparse row with the same rounding as the dense kernels.
#pragma once

#include <cstddef>

namespace mlx::classic::data {

/// Adds in the order of the dense row kernels: 8 lanes, then the tail. The omitted terms are zeros,
/// which do not change a sum.
class CanonicalSum {
 public:
  explicit CanonicalSum(std::size_t n_dims) : tail_begin_(n_dims / 8 * 8) {}

  /// Adds the term of one column. Calls must be in ascending order of `column`.
  void add_term(std::size_t column, double term) {
    (column < tail_begin_ ? lanes_[column % 8] : tail_[column % 8]) += term;
  }

  double compute_total() const {
    const auto add_halves = [&](std::size_t i) { return lanes_[i] + lanes_[i + 4]; };
    double sum = (add_halves(0) + add_halves(2)) + (add_halves(1) + add_halves(3));
    for (const double term : tail_) sum += term;
    return sum;
  }

 private:
  std::size_t tail_begin_;
  double lanes_[8] = {}, tail_[8] = {};
};

}  // namespace mlx::classic::data
