// Implements simd/probability.hpp, with one row per lane.
#pragma once

#include "simd/impl/count_transform.hpp"
#include "simd/impl/exp_log.hpp"
#include "simd/impl/transpose.hpp"
#include "simd/probability.hpp"

namespace mlx::classic::simd {
namespace {

/// A *row block* is the part of a tile that one pass over the columns processes. It has as many
/// vectors as leave enough registers for four outputs.
constexpr std::size_t kRowBlockVectors = kVectorBytes == 64 ? 4 : 2;
constexpr std::size_t kRowBlockSize = kRowBlockVectors * kDoubleLanes;

void transpose_tile(const RowSlice& x, double* out) {
  for (std::size_t row = 0; row < (x.n_rows + kRowBlockSize - 1) / kRowBlockSize * kRowBlockSize;
       row += kDoubleLanes) {
    transpose_panel(x, row, out + row, kRowTileSize);
  }
}

/// For each output k and each vector w of a row block, runs total = accumulate(total, values, j, k)
/// over the columns j, then calls finalize(k, w, total).
template <std::size_t Outputs, class Accumulate, class Finalize>
MLX_INLINE void reduce_row_block(const double* block, std::size_t n_cols, Accumulate accumulate,
                                 Finalize finalize) {
  DoubleVec totals[Outputs][kRowBlockVectors] = {};
  for (std::size_t j = 0; j < n_cols; ++j) {
    DoubleVec values[kRowBlockVectors];
    MLX_UNROLL for (std::size_t w = 0; w < kRowBlockVectors; ++w) {
      values[w] = load<DoubleVec>(block + j * kRowTileSize + w * kDoubleLanes);
    }
    // One output at a time: with 16 registers, the parameters of all outputs would spill `totals`.
    MLX_UNROLL for (std::size_t k = 0; k < Outputs; ++k) {
      MLX_UNROLL for (std::size_t w = 0; w < kRowBlockVectors; ++w) {
        totals[k][w] = accumulate(totals[k][w], values[w], j, k);
      }
    }
  }
  MLX_UNROLL for (std::size_t k = 0; k < Outputs; ++k) {
    MLX_UNROLL for (std::size_t w = 0; w < kRowBlockVectors; ++w) finalize(k, w, totals[k][w]);
  }
}

/// For each class c, runs total = accumulate(total, values, c * stride + j) over the columns j, and
/// adds the total to the class's scores.
template <class Accumulate>
MLX_INLINE void add_class_scores(const TransposedTile& x, const ScoreTile& scores,
                                 std::size_t stride, Accumulate accumulate) {
  for (std::size_t row = 0; row < x.n_rows; row += kRowBlockSize) {
    std::size_t c = 0;
    const auto accumulate_class = [&](DoubleVec total, DoubleVec values, std::size_t j,
                                      std::size_t k) {
      return accumulate(total, values, (c + k) * stride + j);
    };
    const auto finalize = [&, out = scores.data + row](std::size_t k, std::size_t w,
                                                       DoubleVec total) {
      add_in_place(out + (c + k) * kRowTileSize + w * kDoubleLanes, total);
    };
    for (; c + 4 <= scores.n_classes; c += 4)
      reduce_row_block<4>(x.data + row, x.n_cols, accumulate_class, finalize);
    for (; c < scores.n_classes; ++c)
      reduce_row_block<1>(x.data + row, x.n_cols, accumulate_class, finalize);
  }
}

void add_diagonal_gaussian_scores(const TransposedTile& x, const double* means,
                                  const double* factors, std::size_t stride, bool has_missing,
                                  const ScoreTile& scores) {
  const auto accumulate = [=](DoubleVec total, DoubleVec values, std::size_t index) {
    const DoubleVec deviation = values - means[index];
    return mul_add(deviation * factors[index], deviation, total);
  };
  if (!has_missing) return add_class_scores(x, scores, stride, accumulate);
  add_class_scores(x, scores, stride, [=](DoubleVec total, DoubleVec values, std::size_t index) {
    return is_observed(values) ? accumulate(total, values, index) : total;
  });
}

void add_count_scores(const TransposedTile& x, CountTransform transform, const double* factors,
                      std::size_t stride, const ScoreTile& scores) {
  dispatch_count_transform(transform, [&](auto to_counts) {
    add_class_scores(x, scores, stride, [=](DoubleVec total, DoubleVec values, std::size_t index) {
      return mul_add(to_counts(values), broadcast<DoubleVec>(factors[index]), total);
    });
  });
}

/// Calls finalize(j, w, values) with column j of (x - mean) * U, for each vector w of a row block.
/// `precision_cholesky` is the packed upper triangular matrix U.
template <class Finalize>
MLX_INLINE void whiten_row_block(const double* block, std::size_t n_cols, const double* mean,
                                 const double* precision_cholesky, Finalize finalize) {
  for (std::size_t first_col = 0; first_col < n_cols; first_col += kTriangleBlockCols) {
    const std::size_t depth = min(n_cols, first_col + kTriangleBlockCols);
    reduce_row_block<kTriangleBlockCols>(
        block, depth,
        [&](DoubleVec total, DoubleVec values, std::size_t j, std::size_t k) {
          return mul_add(values - mean[j],
                         broadcast<DoubleVec>(precision_cholesky[j * kTriangleBlockCols + k]),
                         total);
        },
        [&](std::size_t k, std::size_t w, DoubleVec values) {
          finalize(first_col + k, w, values);
        });
    precision_cholesky += depth * kTriangleBlockCols;
  }
}

void whiten_tile(const TransposedTile& x, const double* mean, const double* precision_cholesky,
                 double* out) {
  for (std::size_t row = 0; row < x.n_rows; row += kRowBlockSize) {
    whiten_row_block(x.data + row, x.n_cols, mean, precision_cholesky,
                     [&](std::size_t j, std::size_t w, DoubleVec values) {
                       store(out + j * kRowTileSize + row + w * kDoubleLanes, values);
                     });
  }
}

void add_full_gaussian_scores(const TransposedTile& x, const double* means,
                              const double* precisions_cholesky, std::size_t stride,
                              const ScoreTile& scores) {
  for (std::size_t c = 0; c < scores.n_classes; ++c) {
    for (std::size_t row = 0; row < x.n_rows; row += kRowBlockSize) {
      DoubleVec squared_norms[kRowBlockVectors] = {};
      whiten_row_block(x.data + row, x.n_cols, means + c * x.n_cols,
                       precisions_cholesky + c * stride,
                       [&](std::size_t, std::size_t w, DoubleVec values) {
                         squared_norms[w] = mul_add(values, values, squared_norms[w]);
                       });
      MLX_UNROLL for (std::size_t w = 0; w < kRowBlockVectors; ++w) {
        add_in_place(scores.data + c * kRowTileSize + row + w * kDoubleLanes,
                     squared_norms[w] * -0.5);
      }
    }
  }
}

// Scalars go through the vector mul_add, so that they round as in add_full_gaussian_scores.
double compute_squared_mahalanobis(const double* row, const double* mean,
                                   const double* precision_cholesky, std::size_t n_dims,
                                   double* whitened) {
  for (std::size_t j = 0; j < n_dims; ++j) whitened[j] = 0;
  for (std::size_t j = 0; j < n_dims; ++j, precision_cholesky += n_dims) {
    const auto deviation = broadcast<DoubleVec>(row[j] - mean[j]);
    std::size_t end = n_dims;  // The loop runs backward, so that no vector extends past the row.
    for (; end >= kDoubleLanes && end > j; end -= kDoubleLanes) {
      double* sums = whitened + end - kDoubleLanes;
      store(sums, mul_add(deviation, load<DoubleVec>(precision_cholesky + end - kDoubleLanes),
                          load<DoubleVec>(sums)));
    }
    for (; end > j; --end)
      whitened[end - 1] = mul_add(deviation, broadcast<DoubleVec>(precision_cholesky[end - 1]),
                                  broadcast<DoubleVec>(whitened[end - 1]))[0];
  }
  DoubleVec squared_norm{};
  for (std::size_t j = 0; j < n_dims; ++j)
    squared_norm =
        mul_add(broadcast<DoubleVec>(whitened[j]), broadcast<DoubleVec>(whitened[j]), squared_norm);
  return squared_norm[0];
}

bool find_best_classes(const ScoreTile& scores, std::uint64_t* classes) {
  bool all_finite = true;
  for (std::size_t row = 0; row < kRowTileSize; row += kDoubleLanes) {
    auto best_score = broadcast<DoubleVec>(-__builtin_inf());
    UInt64Vec best_class{};
    for (std::size_t c = 0; c < scores.n_classes; ++c) {
      const auto score = load<DoubleVec>(scores.data + c * kRowTileSize + row);
      best_class = score > best_score ? UInt64Vec{} + c : best_class;
      // Propagates NaN.
      best_score = score > best_score ? score : is_observed(score) ? best_score : score;
    }
    store(classes + row, best_class);
    all_finite &= to_bitmask(abs(best_score) < __builtin_inf()) == (1U << kDoubleLanes) - 1;
  }
  return all_finite;
}

void apply_softmax(const ScoreTile& scores, const double* weights, double* log_sums) {
  for (std::size_t row = 0; row < kRowTileSize; row += kRowBlockSize) {
    DoubleVec maxima[kRowBlockVectors], totals[kRowBlockVectors] = {};
    const auto transform_scores = [&](auto function) {
      for (std::size_t c = 0; c < scores.n_classes; ++c) {
        MLX_UNROLL for (std::size_t w = 0; w < kRowBlockVectors; ++w) {
          double* values = scores.data + c * kRowTileSize + row + w * kDoubleLanes;
          store(values, function(w, load<DoubleVec>(values)));
        }
      }
    };
    MLX_UNROLL for (DoubleVec& maximum : maxima) maximum = broadcast<DoubleVec>(-__builtin_inf());
    transform_scores([&](std::size_t w, DoubleVec score) {
      maxima[w] = max(score, maxima[w]);
      return score;
    });
    transform_scores([&](std::size_t w, DoubleVec score) {
      const DoubleVec exponential = exp(score - maxima[w]);
      totals[w] += exponential;
      return exponential;
    });
    MLX_UNROLL for (std::size_t w = 0; w < kRowBlockVectors; ++w) {
      const std::size_t offset = row + w * kDoubleLanes;
      // totals[w] is 0 if every score is -inf, and at least 1 otherwise.
      const DoubleVec total = max(totals[w], broadcast<DoubleVec>(1.0));
      store(log_sums + offset, maxima[w] + log(total));
      // From here on, totals[w] is the normalization factor.
      totals[w] =
          (weights != nullptr ? load<DoubleVec>(weights + offset) : broadcast<DoubleVec>(1.0)) /
          total;
    }
    transform_scores([&](std::size_t w, DoubleVec exponential) { return exponential * totals[w]; });
  }
}

}  // namespace
}  // namespace mlx::classic::simd
