// Prototypes in SIMD panels, for comparison with one sample at a time. Distances and updates skip
// the sample's missing values. A *unit* is the index of a prototype.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "data/dense_matrix.hpp"
#include "linalg/panels.hpp"
#include "mlx/classic/metric.hpp"
#include "simd/maps.hpp"
#include "simd/types.hpp"

namespace mlx::classic::assignment {

/// A row in a Codebook's coordinates: relative to its origin, or of unit length for the cosine
/// metric.
struct MaskedSample {
  simd::MaskedRow view() const { return {values.data(), mask.data()}; }
  bool has_missing() const { return std::find(mask.begin(), mask.end(), 0.0) != mask.end(); }

  /// A missing feature has the value 0 and the mask 0. An observed feature has the mask 1.
  std::vector<double> values, mask;
  /// False if the metric is cosine and the row is zero.
  bool has_direction = true;
};

/// The unit with the lowest of `n_units` distances. The lowest index wins a tie.
inline std::size_t find_best_unit(const double* distances, std::size_t n_units) {
  // The last argument is the index to exclude, so n_units excludes none.
  return simd::get_map_kernels().find_argmin(distances, n_units, n_units);
}

/// The unit with the lowest distance among all units but `best_unit`.
inline std::size_t find_second_best_unit(const double* distances, std::size_t n_units,
                                         std::size_t best_unit) {
  return simd::get_map_kernels().find_argmin(distances, n_units, best_unit);
}

class Codebook {
 public:
  /// `metric` is euclidean or cosine. `capacity` is the maximum number of units, if units will be
  /// added. `origin` should be a point within the data; the default is the prototypes' median.
  Codebook(MatrixView prototypes, Metric metric, std::size_t capacity = 0,
           Span<double> origin = {});

  std::size_t size() const { return n_units_; }
  std::size_t n_dims() const { return origin_.size(); }
  /// The required length of arrays of distances or learning rates.
  std::size_t padded_size() const { return base::round_up(panels_.size(), simd::kMaxLanes); }
  /// The estimated time to compare one sample with all units.
  double estimate_row_ns() const { return 20 + double(size()) * (0.3 + 0.05 * double(n_dims())); }

  void read_sample(MatrixView x, std::size_t row, MaskedSample& sample) const;

  /// Writes the reduced distances to `count` units from `first_unit` on, which must be a multiple
  /// of kMaxLanes. For the cosine metric, they are squared distances between unit vectors.
  void compute_distances(const MaskedSample& sample, std::size_t first_unit, std::size_t count,
                         double* distances) const;

  /// Moves each unit toward `target` by its learning rate, and computes the reduced distances to
  /// `next_sample` in the same pass.
  void update_and_compute_distances(const double* learning_rates, const MaskedSample& target,
                                    const MaskedSample& next_sample, double* distances);
  void update_unit(std::size_t unit, double learning_rate, const MaskedSample& target);

  double get_coordinate(std::size_t unit, std::size_t feature) {
    return panels_.point_data(unit)[feature * panels_.n_lanes()];
  }

  /// Appends a unit at the midpoint of two units.
  void append_midpoint(std::size_t first_unit, std::size_t second_unit);
  /// The last unit takes the index of the removed one.
  void remove_unit(std::size_t unit);

  /// The prototypes in the data's coordinates.
  data::DenseMatrix to_dense() const;

 private:
  simd::PrototypePanels get_panels(std::size_t first_unit, std::size_t count) const;
  /// Corrects squared distances as if each prototype had unit length over the observed features.
  void normalize_distances(const MaskedSample& sample, std::size_t first_unit, std::size_t count,
                           double* distances) const;

  bool is_cosine_;
  std::size_t n_units_;
  /// Subtracted from all points, so that small updates are not lost beside a large offset. It is
  /// 0 for the cosine metric.
  std::vector<double> origin_;
  linalg::Float64Panels panels_;
};

}  // namespace mlx::classic::assignment
