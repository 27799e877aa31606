// The layout of MixtureParams::covariances and precisions_cholesky for each covariance type.
#pragma once

#include <cstddef>

#include "mlx/classic/mixture.hpp"

namespace mlx::classic::mixture {

/// True if a covariance is stored as a square matrix, and false if it is stored as variances.
inline bool has_covariance_matrices(CovarianceType type) {
  return type == CovarianceType::full || type == CovarianceType::tied;
}

/// The number of stored covariances.
inline std::size_t count_covariances(CovarianceType type, std::size_t n_components) {
  return type == CovarianceType::tied ? 1 : n_components;
}

/// The number of elements of one covariance.
inline std::size_t get_covariance_size(CovarianceType type, std::size_t n_features) {
  if (has_covariance_matrices(type)) return n_features * n_features;
  return type == CovarianceType::diag ? n_features : 1;
}

/// The distance between consecutive variances within one covariance.
inline std::size_t get_variance_stride(CovarianceType type, std::size_t n_features) {
  return has_covariance_matrices(type) ? n_features + 1 : 1;
}

/// The precision Cholesky factor of `component`.
inline const double* get_precision_cholesky(const MixtureParams& params, std::size_t component) {
  const std::size_t index = params.covariance_type == CovarianceType::tied ? 0 : component;
  return &params.precisions_cholesky[index * get_covariance_size(params.covariance_type,
                                                                 params.n_features)];
}

/// The inexpensive part of MixtureParams::validate, which rules out reads beyond the arrays.
void check_shapes(const MixtureParams& params);

/// Throws InvalidArgument unless `options` has the covariance_type of the valid `params`.
/// `operation` is the subject of the message.
void check_same_covariance_type(const char* operation, const MixtureParams& params,
                                const MixtureOptions& options);

}  // namespace mlx::classic::mixture
