// Log-likelihoods and posterior probabilities of a tile of rows, for each class or component.
//
// Parameter arrays hold one row per class, `stride` apart.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/statistics.hpp"
#include "simd/types.hpp"

namespace mlx::classic::simd {

/// The score of row i for class c is data[c * kRowTileSize + i].
struct ScoreTile {
  double* data;
  std::size_t n_classes;
};

/// A packed upper triangular matrix consists of blocks of this many columns. Each block is
/// row-major, and ends at its last row on the diagonal.
constexpr std::size_t kTriangleBlockCols = 4;

struct ProbabilityKernels {
  /// Writes up to kRowTileSize rows in the layout of a TransposedTile.
  void (*transpose_tile)(const RowSlice& x, double* out);

  /// Adds the sum over j of factors[j] * (x[j] - means[j])^2 to each score. NaN values are skipped
  /// if `has_missing` is set.
  void (*add_diagonal_gaussian_scores)(const TransposedTile& x, const double* means,
                                       const double* factors, std::size_t stride, bool has_missing,
                                       const ScoreTile& scores);

  /// Adds the sum over j of factors[j] * transform(x[j]) to each score.
  void (*add_count_scores)(const TransposedTile& x, CountTransform transform, const double* factors,
                           std::size_t stride, const ScoreTile& scores);

  /// Writes (x - mean) * U as a transposed tile, padded to a multiple of kTriangleBlockCols
  /// columns. `precision_cholesky` is the packed upper triangular matrix U.
  void (*whiten_tile)(const TransposedTile& x, const double* mean, const double* precision_cholesky,
                      double* out);

  /// Subtracts |(x - mean) * U|^2 / 2 from each score. The classes' packed matrices U are `stride`
  /// apart, and their means x.n_cols apart.
  void (*add_full_gaussian_scores)(const TransposedTile& x, const double* means,
                                   const double* precisions_cholesky, std::size_t stride,
                                   const ScoreTile& scores);

  /// Returns |(row - mean) * U|^2, bitwise equal to the value in add_full_gaussian_scores. Here U
  /// is stored as a square row-major matrix. `scratch` holds `n_dims` doubles.
  double (*compute_squared_mahalanobis)(const double* row, const double* mean,
                                        const double* precision_cholesky, std::size_t n_dims,
                                        double* scratch);

  /// Writes the class of each row's highest score. The lowest index wins ties. Returns false if any
  /// row's highest score is not finite.
  bool (*find_best_classes)(const ScoreTile& scores, std::uint64_t* classes);

  /// Replaces each row's scores with their softmax, times the row's weight unless `weights` is
  /// null. Writes the log-sum-exp of each row's scores to `log_sums`.
  void (*apply_softmax)(const ScoreTile& scores, const double* weights, double* log_sums);
};

const ProbabilityKernels& get_probability_kernels();

}  // namespace mlx::classic::simd
