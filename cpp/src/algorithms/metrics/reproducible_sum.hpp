// Reproducible summation: sums that are bitwise independent of the order of their terms (Demmel and
// Nguyen 2013). Each term is split into a high and a low part. Each part is rounded to a grid that
// is coarse enough for all additions to be exact.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace mlx::classic::metrics {

class SummationGrid {
 public:
  SummationGrid() = default;
  /// For up to `count` terms of magnitude at most `max_abs`. With a million terms, the resolution
  /// is 2^-62 * max_abs.
  SummationGrid(double max_abs, std::size_t count) {
    if (!(max_abs > 0 && max_abs < 1e290) || count == 0) return;  // Callers reject larger values.
    const int count_bits = std::ilogb(double(count)) + 1;
    // Adding and then subtracting a shifter of 1.5 * 2^e rounds a term to a multiple of 2^(e - 52).
    // The high grid leaves count_bits for the growth of the sum, and the low grid does the same for
    // the rounding residuals.
    high_shifter_ = std::ldexp(1.5, std::ilogb(max_abs) + 1 + count_bits);
    low_shifter_ = std::ldexp(high_shifter_, count_bits - 52);
  }

  /// The sum is high_sum + low_sum. Partial sums of each part can be merged by plain addition.
  void add_term(double term, double& high_sum, double& low_sum) const {
    const double high = (term + high_shifter_) - high_shifter_;
    high_sum += high;
    low_sum += ((term - high) + low_shifter_) - low_shifter_;
  }

 private:
  double high_shifter_ = 0, low_shifter_ = 0;
};

/// Sums `count` non-negative terms whose maximum is `max_term`. Each is rounded to a grid of two
/// ulps of `max_term` and added as an integer, so the relative error is at most count * 2^-52.
inline double sum_nonnegative_terms(const double* terms, std::size_t count, double max_term) {
  constexpr std::size_t kBlockTerms = 2048;  // so that a sum of 53-bit integers fits in 64 bits
  const auto get_bits = [](double value) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
  };
  const std::uint64_t shifter_bits = ((get_bits(max_term) >> 52) + 1) << 52;
  double shifter = 0;  // the smallest power of 2 above max_term
  std::memcpy(&shifter, &shifter_bits, sizeof shifter);
  // terms[i] + shifter has the exponent of `shifter`, so its bits minus shifter_bits are the term
  // in units of 2^-52 * shifter. The total in those units is high * 2^32 + low.
  std::uint64_t high = 0, low = 0;
  for (std::size_t first = 0; first < count; first += kBlockTerms) {
    const std::size_t end = std::min(count, first + kBlockTerms);
    for (std::size_t i = first; i < end; ++i) low += get_bits(terms[i] + shifter);
    low -= (end - first) * shifter_bits;
    high += low >> 32;
    low &= UINT32_MAX;
  }
  return (double(high) * 0x1p32 + double(low)) * 0x1p-52 * shifter;
}

}  // namespace mlx::classic::metrics
