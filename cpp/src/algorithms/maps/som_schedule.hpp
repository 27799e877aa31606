// The geometric decay of a self-organizing map's radius and learning rate.
#pragma once

#include "algorithms/maps/neighborhood_kernel.hpp"
#include "mlx/classic/som.hpp"

namespace mlx::classic::maps {

/// `progress` is 0 at the start of training, and 1 or more at its end.
class SomSchedule {
 public:
  /// Validates and borrows `options`, and chooses the radii that it leaves unset.
  explicit SomSchedule(const SomOptions& options);

  NeighborhoodKernel make_kernel(double progress) const;
  double compute_learning_rate(double progress) const;

 private:
  const SomOptions& options_;
  double initial_radius_, final_radius_;
};

}  // namespace mlx::classic::maps
