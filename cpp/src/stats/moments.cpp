#include "stats/moments.hpp"

#include <numeric>

#include "simd/linalg.hpp"
#include "simd/row_ops.hpp"
#include "simd/statistics.hpp"

namespace mlx::classic::stats {
namespace {

/// Up to this many features would leave SIMD lanes unused, so each lane takes one row instead.
constexpr std::size_t kMaxTransposedFeatures = 10;

}  // namespace

MomentAccumulator::MomentAccumulator(std::size_t n_groups, std::size_t n_features,
                                     SecondMoments second_moments, const double* origins)
    : n_features_(n_features),
      has_covariances_(second_moments == SecondMoments::covariances),
      origins_(origins),
      n_lanes_(n_features <= kMaxTransposedFeatures ? simd::get_row_kernels().n_float_lanes / 2
                                                    : 1),
      stride_(base::round_up(n_features, simd::kMaxLanes / 2)),
      n_terms_(uses_transposed_tiles() ? serialized_size()
                                       : stride_ * (has_covariances_ ? 3 + stride_ : 3)),
      sums_(n_groups * n_terms_ * n_lanes_) {}

void MomentAccumulator::add_tile(std::size_t group, const simd::TransposedTile& tile,
                                 const double* weights, double min_weight) {
  simd::get_statistics_kernels().add_tile_moments(tile, weights, min_weight,
                                                  origins_ + group * n_features_, has_covariances_,
                                                  &sums_[group * n_terms_ * n_lanes_]);
}

void MomentAccumulator::add_rows(std::size_t group, const simd::RowSlice& rows,
                                 const double* weights, base::Buffer<double>& scratch) {
  if (rows.n_rows == 0) return;
  double* total_weight = &sums_[group * n_terms_];
  double *deviations = total_weight + stride_, *squares = deviations + stride_;
  const double* origin = origins_ + group * n_features_;
  simd::get_linalg_kernels().add_block_sums(weights, /*stride=*/0, /*n_rows=*/1,
                                            /*n_cols=*/rows.n_rows, total_weight,
                                            /*column_sums=*/nullptr);
  simd::get_statistics_kernels().add_column_moments(rows, weights, origin, deviations, squares);
  if (!has_covariances_) return;
  double* products = squares + stride_;
  simd::get_statistics_kernels().add_weighted_gram(
      rows, weights, origin, base::ensure_capacity(scratch, rows.n_rows * stride_), products,
      stride_);
}

Moments MomentAccumulator::get_moments(std::size_t group, std::size_t j) const {
  return {get_total_weight(group), origins_[group * n_features_ + j],
          sum_lanes(group, get_deviation_term(j)), sum_lanes(group, get_product_term(j, j))};
}

double MomentAccumulator::compute_mean_offset(std::size_t group, std::size_t j) const {
  return sum_lanes(group, get_deviation_term(j)) / get_total_weight(group);
}

double MomentAccumulator::compute_covariance(std::size_t group, std::size_t i,
                                             std::size_t j) const {
  return sum_lanes(group, get_product_term(i, j)) / get_total_weight(group) -
         compute_mean_offset(group, i) * compute_mean_offset(group, j);
}

void MomentAccumulator::serialize_group(std::size_t group, double scale, double* values) const {
  for (const std::size_t term : list_serialized_terms()) *values++ = scale * sum_lanes(group, term);
}

void MomentAccumulator::deserialize_group(std::size_t group, double scale, const double* values) {
  for (const std::size_t term : list_serialized_terms())
    sums_[(group * n_terms_ + term) * n_lanes_] = scale * *values++;
}

std::size_t MomentAccumulator::get_deviation_term(std::size_t j) const {
  if (!uses_transposed_tiles()) return stride_ + j;
  // Term 0 is the total weight. Each earlier feature i has 1 deviation, and i + 1 products with
  // covariances or 1 without.
  return has_covariances_ ? 1 + j * (j + 3) / 2 : 1 + 2 * j;
}

std::size_t MomentAccumulator::get_product_term(std::size_t i, std::size_t j) const {
  // Row 2 of a group holds the squares, and the matrix of products starts at row 3.
  if (!uses_transposed_tiles()) return (has_covariances_ ? 3 + i : 2) * stride_ + j;
  return get_deviation_term(i) + 1 + (has_covariances_ ? j : 0);
}

std::vector<std::size_t> MomentAccumulator::list_serialized_terms() const {
  std::vector<std::size_t> terms{0};
  for (std::size_t i = 0; i < n_features_; ++i) {
    terms.push_back(get_deviation_term(i));
    for (std::size_t j = has_covariances_ ? 0 : i; j <= i; ++j)
      terms.push_back(get_product_term(i, j));
  }
  return terms;
}

double MomentAccumulator::sum_lanes(std::size_t group, std::size_t term) const {
  const double* lanes = &sums_[(group * n_terms_ + term) * n_lanes_];
  return std::accumulate(lanes, lanes + n_lanes_, 0.0);
}

}  // namespace mlx::classic::stats
