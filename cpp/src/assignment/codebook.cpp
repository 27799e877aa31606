#include "assignment/codebook.hpp"

#include "data/masked_matrix.hpp"
#include "data/subsample.hpp"
#include "simd/row_ops.hpp"

namespace mlx::classic::assignment {

Codebook::Codebook(MatrixView prototypes, Metric metric, std::size_t capacity, Span<double> origin)
    : is_cosine_(metric == Metric::cosine),
      n_units_(prototypes.rows()),
      origin_(prototypes.cols()),
      panels_(std::max(capacity, n_units_), prototypes.cols()) {
  if (!is_cosine_) {
    origin_ = origin.empty() ? data::estimate_column_medians(prototypes)
                             : std::vector(origin.begin(), origin.end());
  }
  MaskedSample prototype;
  for (std::size_t unit = 0; unit < n_units_; ++unit) {
    read_sample(prototypes, unit, prototype);
    panels_.set_point(unit, prototype.values.data());
  }
  panels_.pad_panel(n_units_);
}

void Codebook::read_sample(MatrixView x, std::size_t row, MaskedSample& sample) const {
  sample.values.resize(n_dims());
  sample.mask.resize(n_dims());
  double* values = sample.values.data();
  data::read_masked_row(x, row, origin_.data(), values, sample.mask.data());
  if (is_cosine_)
    sample.has_direction =
        simd::get_row_kernels().normalize_row(values, n_dims(), /*center=*/false);
}

simd::PrototypePanels Codebook::get_panels(std::size_t first_unit, std::size_t count) const {
  // The kernel writes to the panels only if it is passed learning rates.
  return {const_cast<double*>(panels_.panel_data(first_unit)), count, n_dims()};
}

void Codebook::compute_distances(const MaskedSample& sample, std::size_t first_unit,
                                 std::size_t count, double* distances) const {
  simd::get_map_kernels().update_and_compute_distances(
      get_panels(first_unit, count), /*rates=*/nullptr, /*target=*/{}, sample.view(), distances);
  if (is_cosine_) normalize_distances(sample, first_unit, count, distances);
}

void Codebook::update_and_compute_distances(const double* learning_rates,
                                            const MaskedSample& target,
                                            const MaskedSample& next_sample, double* distances) {
  simd::get_map_kernels().update_and_compute_distances(
      get_panels(/*first_unit=*/0, n_units_), target.has_direction ? learning_rates : nullptr,
      target.view(), next_sample.view(), distances);
  if (is_cosine_) normalize_distances(next_sample, /*first_unit=*/0, n_units_, distances);
}

/// For |x| = 1: |x - w / |w||^2 = (|x - w|^2 - (1 - |w|)^2) / |w|. A vector without a direction
/// counts as orthogonal to all others, which is a squared distance of 2.
void Codebook::normalize_distances(const MaskedSample& sample, std::size_t first_unit,
                                   std::size_t count, double* distances) const {
  constexpr std::size_t kBlockSize = 256;
  // origin_ is 0 for the cosine metric, so the distance to it is the norm of a prototype over the
  // observed features.
  const simd::MaskedRow masked_zero{origin_.data(), sample.mask.data()};
  for (std::size_t offset = 0; offset < count; offset += kBlockSize) {
    const std::size_t block_size = std::min(kBlockSize, count - offset);
    double norms[kBlockSize];
    simd::get_map_kernels().update_and_compute_distances(
        get_panels(first_unit + offset, block_size), /*rates=*/nullptr, /*target=*/{}, masked_zero,
        norms);
    simd::get_row_kernels().apply_sqrt(norms, block_size);
    for (std::size_t i = 0; i < block_size; ++i) {
      const double norm = norms[i];
      const double normalized = (distances[offset + i] - (1 - norm) * (1 - norm)) / norm;
      distances[offset + i] = norm > 1e-7 && sample.has_direction ? std::max(normalized, 0.0) : 2;
    }
  }
}

void Codebook::update_unit(std::size_t unit, double learning_rate, const MaskedSample& target) {
  double* coordinate = panels_.point_data(unit);
  for (std::size_t j = 0; j < n_dims(); ++j, coordinate += panels_.n_lanes())
    *coordinate += learning_rate * (target.values[j] - target.mask[j] * *coordinate);
}

void Codebook::append_midpoint(std::size_t first_unit, std::size_t second_unit) {
  std::vector<double> midpoint(n_dims());
  for (std::size_t j = 0; j < n_dims(); ++j)
    midpoint[j] = (get_coordinate(first_unit, j) + get_coordinate(second_unit, j)) / 2;
  panels_.set_point(n_units_++, midpoint.data());
  panels_.pad_panel(n_units_);
}

void Codebook::remove_unit(std::size_t unit) {
  std::vector<double> last_prototype(n_dims());
  panels_.get_point(--n_units_, last_prototype.data());
  panels_.set_point(unit, last_prototype.data());
}

data::DenseMatrix Codebook::to_dense() const {
  data::DenseMatrix prototypes(n_units_, n_dims());
  for (std::size_t unit = 0; unit < n_units_; ++unit) {
    panels_.get_point(unit, prototypes[unit]);
    for (std::size_t j = 0; j < n_dims(); ++j) prototypes[unit][j] += origin_[j];
  }
  return prototypes;
}

}  // namespace mlx::classic::assignment
