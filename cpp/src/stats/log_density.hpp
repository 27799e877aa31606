// Parts of the normalization constant of a Gaussian log-density.
#pragma once

#include <cmath>

namespace mlx::classic::stats {

/// log(sqrt(2 * pi))
constexpr double kLogSqrtTwoPi = 0.91893853320467274178;

/// Computes the logarithm of a product, such as a determinant, without one logarithm per factor.
/// Each factor must be in [1e-200, 1e200].
class LogProduct {
 public:
  void multiply_by(double factor) {
    partial_product_ *= factor;
    if (partial_product_ > 1e-100 && partial_product_ < 1e100) return;
    log_sum_ = compute_log();
    partial_product_ = 1;
  }

  double compute_log() const { return log_sum_ + std::log(partial_product_); }

 private:
  /// The product is exp(log_sum_) * partial_product_.
  double log_sum_ = 0, partial_product_ = 1;
};

}  // namespace mlx::classic::stats
