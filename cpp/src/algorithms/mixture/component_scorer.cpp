#include "algorithms/mixture/component_scorer.hpp"

#include <cmath>

#include "algorithms/mixture/covariance_layout.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "linalg/triangular.hpp"
#include "simd/linalg.hpp"
#include "simd/statistics.hpp"
#include "stats/log_density.hpp"

namespace mlx::classic::mixture {
namespace {

/// Up to this many samples are scored without packing the full precision Cholesky factors.
constexpr std::size_t kMaxUnpackedSamples = 2;

}  // namespace

ComponentScorer::ComponentScorer(const MixtureParams& params, std::size_t n_samples)
    : covariance_type_(params.covariance_type),
      n_features_(params.n_features),
      means_(params.means) {
  check_shapes(params);
  const CovarianceType type = covariance_type_;
  const std::size_t k = params.n_components();
  const bool has_matrices = has_covariance_matrices(type);
  const std::size_t diagonal_stride =
      type == CovarianceType::spherical ? 0 : get_variance_stride(type, n_features_);
  // -1 / (2 * variance) for a variance of 1, which the whitened features of a tied covariance have.
  // The loop below multiplies it by the precision for the other types.
  if (type != CovarianceType::full) quadratic_coefficients_.assign(k * n_features_, -0.5);
  for (std::size_t c = 0; c < k; ++c) {
    const double* factor = get_precision_cholesky(params, c);
    stats::LogProduct determinant;
    for (std::size_t j = 0; j < n_features_; ++j) {
      const double diagonal = factor[j * diagonal_stride];
      determinant.multiply_by(diagonal);
      if (!has_matrices) quadratic_coefficients_[c * n_features_ + j] *= diagonal * diagonal;
    }
    log_constants_.push_back(std::log(params.weights[c]) + determinant.compute_log() -
                             double(n_features_) * stats::kLogSqrtTwoPi);
  }
  if (!has_matrices) return;
  if (type == CovarianceType::full && n_samples <= kMaxUnpackedSamples) {
    unpacked_factors_ = params.precisions_cholesky.data();
    return;
  }

  const std::size_t packed_size = linalg::get_packed_triangular_size(n_features_);
  packed_factors_.resize(count_covariances(type, k) * packed_size);
  for (std::size_t c = 0; c < count_covariances(type, k); ++c) {
    linalg::pack_upper_triangular(get_precision_cholesky(params, c), n_features_,
                                  &packed_factors_[c * packed_size]);
  }
  if (type == CovarianceType::tied) whiten_means(params);
}

void ComponentScorer::whiten_means(const MixtureParams& params) {
  whitening_origin_.assign(params.means.data(), params.means.data() + n_features_);
  std::vector<const double*> factor_rows(n_features_);
  for (std::size_t j = 0; j < n_features_; ++j)
    factor_rows[j] = &params.precisions_cholesky[j * n_features_];
  std::vector<double> centered_mean(n_features_);
  means_.assign(means_.size(), 0.0);
  for (std::size_t c = 0; c < n_components(); ++c) {
    for (std::size_t j = 0; j < n_features_; ++j)
      centered_mean[j] = params.means[c * n_features_ + j] - whitening_origin_[j];
    simd::get_matrix_kernels<double>().add_weighted_rows(
        {factor_rows.data(), n_features_, /*first_col=*/0, n_features_}, centered_mean.data(),
        &means_[c * n_features_]);
  }
}

double ComponentScorer::estimate_row_ns() const {
  return 0.05 * double(packed_factors_.size() + 2 * quadratic_coefficients_.size()) +
         double(n_components());
}

void ComponentScorer::score_tile(const simd::TransposedTile& tile, const simd::ScoreTile& scores,
                                 base::Buffer<double>& scratch) const {
  const simd::ProbabilityKernels& kernels = simd::get_probability_kernels();
  stats::init_scores(scores, log_constants_.data());
  if (covariance_type_ == CovarianceType::full) {
    kernels.add_full_gaussian_scores(tile, means_.data(), packed_factors_.data(),
                                     linalg::get_packed_triangular_size(n_features_), scores);
    return;
  }
  simd::TransposedTile decorrelated = tile;
  if (covariance_type_ == CovarianceType::tied) {
    double* whitened = base::ensure_capacity(
        scratch, base::round_up(n_features_, simd::kTriangleBlockCols) * simd::kRowTileSize);
    kernels.whiten_tile(tile, whitening_origin_.data(), packed_factors_.data(), whitened);
    decorrelated.data = whitened;
  }
  kernels.add_diagonal_gaussian_scores(decorrelated, means_.data(), quadratic_coefficients_.data(),
                                       n_features_, /*has_missing=*/false, scores);
}

void ComponentScorer::score_with_unpacked_factors(data::RowTile& tile,
                                                  const simd::ScoreTile& scores) const {
  stats::init_scores(scores, log_constants_.data());
  double* scratch = base::ensure_capacity(tile.scratch, n_features_);
  for (std::size_t c = 0; c < n_components(); ++c) {
    const double* factor = unpacked_factors_ + c * n_features_ * n_features_;
    for (std::size_t i = 0; i < tile.n_rows; ++i) {
      scores.data[c * simd::kRowTileSize + i] -=
          0.5 * simd::get_probability_kernels().compute_squared_mahalanobis(
                    tile.rows[i], &means_[c * n_features_], factor, n_features_, scratch);
    }
  }
}

stats::JointLogLikelihoodScorer ComponentScorer::make_validating_scorer(MatrixView x) const {
  data::check_dense_shape(x, n_features_);
  const auto validate_and_score = [this, x](data::RowTile& tile, const simd::ScoreTile& scores) {
    const simd::ValueRange range =
        simd::get_statistics_kernels().compute_range(tile.view_rows(0, n_features_));
    if (!data::kBoundedValues.accepts_range(range))
      data::throw_first_invalid_value(x, data::kBoundedValues);
    if (unpacked_factors_ != nullptr) {
      score_with_unpacked_factors(tile, scores);
    } else {
      score_tile(tile.transpose_columns(0, n_features_), scores, tile.scratch);
    }
  };
  return {n_components(), estimate_row_ns(), validate_and_score};
}

}  // namespace mlx::classic::mixture
