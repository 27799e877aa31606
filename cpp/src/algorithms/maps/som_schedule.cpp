#include "algorithms/maps/som_schedule.hpp"

#include <algorithm>
#include <cmath>

#include "base/checks.hpp"

namespace mlx::classic::maps {
namespace {

double interpolate_geometrically(double initial_value, double final_value, double progress) {
  if (progress >= 1) return final_value;
  return initial_value * std::pow(final_value / initial_value, progress);
}

}  // namespace

SomSchedule::SomSchedule(const SomOptions& options) : options_(options) {
  base::check_argument(options.neighborhood <= Neighborhood::epanechnikov,
                       "neighborhood must be an enumerator of Neighborhood, got ",
                       int(options.neighborhood));
  base::check_argument(options.learning_rate > 0 && options.learning_rate <= 1,
                       "learning_rate must be in (0, 1], got ", options.learning_rate);
  const Lattice& lattice = options.lattice;
  const auto longer_side = double(std::max(lattice.rows, lattice.cols));
  const auto shorter_side = double(std::min(lattice.rows, lattice.cols));
  // Non-Gaussian neighborhoods are 0 beyond the radius, so it must include the adjacent units, and
  // must not include the whole lattice, which would make all prototypes equal.
  const bool is_gaussian = options.neighborhood == Neighborhood::gaussian;
  const double radius_scale = is_gaussian ? 1 : 2, min_radius = is_gaussian ? 0.375 : 1.1;
  const double max_radius =
      is_gaussian ? longer_side
                  : std::max(0.5, lattice.wrapped ? 0.3 * longer_side : 0.7 * (longer_side - 1));
  // By default, a Gaussian's radius decays from 1/3 of the longer side (1/6 if it starts ordered)
  // to 1/30 of the shorter side. radius_scale doubles both for the other neighborhoods.
  final_radius_ = options.final_radius.value_or(
      std::min(max_radius, std::max(min_radius, radius_scale * shorter_side / 30)));
  // The PCA initialization is already topologically ordered, unless the lattice wraps.
  const bool starts_ordered =
      options.init == SomInit::pca && options.training == SomTraining::batch && !lattice.wrapped;
  initial_radius_ = options.initial_radius.value_or(std::max(
      final_radius_, std::min(max_radius, radius_scale * longer_side / (starts_ordered ? 6 : 3))));
  for (const double radius : {initial_radius_, final_radius_}) {
    base::check_argument(radius > 1e-100 && radius < 1e100,
                         "radius must be in (1e-100, 1e100), got ", radius);
  }
}

NeighborhoodKernel SomSchedule::make_kernel(double progress) const {
  return {options_.lattice, options_.neighborhood,
          interpolate_geometrically(initial_radius_, final_radius_, progress)};
}

double SomSchedule::compute_learning_rate(double progress) const {
  // The final learning rate is 2% of the initial one.
  return interpolate_geometrically(options_.learning_rate, options_.learning_rate / 50, progress);
}

}  // namespace mlx::classic::maps
