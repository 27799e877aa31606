// Weighted sums of the rows' deviations from an origin, and of the products of those deviations.
#pragma once

#include "simd/impl/loops.hpp"
#include "simd/statistics.hpp"

namespace mlx::classic::simd {
namespace {

void add_class_moments(const RowSlice& x, const ClassSums& out) {
  // A class's four arrays are the total weight, the origin, the deviations and their squares.
  const std::size_t array_size = out.stride / 4;
  for (std::size_t i = 0; i < x.n_rows; ++i) {
    if (out.weights[i] == 0) continue;
    const double* row = x.rows[i] + x.first_col;
    double* sums = out.sums + out.labels[i] * out.stride;
    const auto weight = broadcast<DoubleVec>(out.weights[i]);
    for_each_masked_vector(x.n_cols, [&](std::size_t j, auto read) {
      const DoubleVec values = read(row + j), total_weight = load<DoubleVec>(sums + j);
      const DoubleVec origin = total_weight > 0 ? load<DoubleVec>(sums + array_size + j) : values;
      const DoubleVec deviation = is_observed(values) ? values - origin : DoubleVec{};
      store(sums + j, is_observed(values) ? total_weight + weight : total_weight);
      store(sums + array_size + j, origin);
      add_in_place(sums + 2 * array_size + j, weight * deviation);
      add_in_place(sums + 3 * array_size + j, weight * deviation * deviation);
    });
  }
}

void add_tile_moments(const TransposedTile& x, const double* weights, double min_weight,
                      const double* origin, bool full_covariance, double* sums) {
  constexpr std::size_t kWidth = 4;
  for (std::size_t row = 0; row < x.n_rows; row += kWidth * kDoubleLanes) {
    double* next_sum = sums;
    const auto add_term = [&](auto get_term) {
      add_in_place(next_sum, (get_term(0) + get_term(1)) + (get_term(2) + get_term(3)));
      next_sum += kDoubleLanes;
    };
    const auto get_deviation = [&](std::size_t j, std::size_t w) {
      return load<DoubleVec>(x.data + j * kRowTileSize + row + w * kDoubleLanes) - origin[j];
    };
    DoubleVec row_weights[kWidth], weighted[kWidth];
    DoubleMask has_weight{};
    MLX_UNROLL for (std::size_t w = 0; w < kWidth; ++w) {
      const auto weight = load<DoubleVec>(weights + row + w * kDoubleLanes);
      row_weights[w] = weight > min_weight ? weight : DoubleVec{};
      has_weight |= weight > min_weight;
    }
    if (to_bitmask(has_weight) == 0) continue;
    add_term([&](std::size_t w) { return row_weights[w]; });
    for (std::size_t i = 0; i < x.n_cols; ++i) {
      add_term([&](std::size_t w) { return weighted[w] = row_weights[w] * get_deviation(i, w); });
      for (std::size_t j = full_covariance ? 0 : i; j <= i; ++j) {
        auto total = load<DoubleVec>(next_sum);
        MLX_UNROLL for (std::size_t w = 0; w < kWidth; ++w) {
          total = mul_add(weighted[w], get_deviation(j, w), total);
        }
        store(next_sum, total);
        next_sum += kDoubleLanes;
      }
    }
  }
}

/// Processes `Width` vectors of columns from `j` on. `load_tail` loads the last of them.
template <std::size_t Width, class LoadTail>
MLX_INLINE void add_block_moments(std::size_t j, LoadTail load_tail, const RowSlice& x,
                                  const double* weights, const double* origin, double* sums,
                                  double* squared_sums) {
  const auto load_vector = [&](const double* row, std::size_t w) {
    return w + 1 < Width ? load<DoubleVec>(row + j + w * kDoubleLanes)
                         : load_tail(row + j + w * kDoubleLanes);
  };
  DoubleVec block_origin[Width], totals[Width] = {}, squared_totals[Width] = {};
  MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) block_origin[w] = load_vector(origin, w);
  for (std::size_t i = 0; i < x.n_rows; ++i) {
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
      const DoubleVec deviation = load_vector(x.rows[i] + x.first_col, w) - block_origin[w];
      const DoubleVec weighted = deviation * weights[i];
      totals[w] += weighted;
      squared_totals[w] = mul_add(weighted, deviation, squared_totals[w]);
    }
  }
  MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
    add_in_place(sums + j + w * kDoubleLanes, totals[w]);
    add_in_place(squared_sums + j + w * kDoubleLanes, squared_totals[w]);
  }
}

void add_column_moments(const RowSlice& x, const double* weights, const double* origin,
                        double* sums, double* squared_sums) {
  for (std::size_t j = 0; j < x.n_cols; j += 4 * kDoubleLanes) {
    const std::size_t block_cols = min(x.n_cols - j, 4 * kDoubleLanes);
    const std::size_t last_vector = (block_cols - 1) / kDoubleLanes;
    const auto load_tail = [=](const double* source) {
      return load_partial(source, block_cols - last_vector * kDoubleLanes);
    };
    if (last_vector == 0)
      add_block_moments<1>(j, load_tail, x, weights, origin, sums, squared_sums);
    if (last_vector == 1)
      add_block_moments<2>(j, load_tail, x, weights, origin, sums, squared_sums);
    if (last_vector == 2)
      add_block_moments<3>(j, load_tail, x, weights, origin, sums, squared_sums);
    if (last_vector == 3)
      add_block_moments<4>(j, load_tail, x, weights, origin, sums, squared_sums);
  }
}

/// Updates 4 rows by `Width` vectors of `gram`, from (i, j) on. `packed` holds the first vector of
/// columns of all `n_rows` rows, then the second vector of all rows, and so on.
template <std::size_t Width>
MLX_INLINE void add_gram_tile(const double* packed, std::size_t n_rows, std::size_t i,
                              std::size_t j, double* gram, std::size_t stride) {
  DoubleVec totals[4][Width] = {};
  const double* column_i = packed + i / kDoubleLanes * kDoubleLanes * n_rows + i % kDoubleLanes;
  for (std::size_t offset = 0; offset < n_rows * kDoubleLanes; offset += kDoubleLanes) {
    MLX_UNROLL for (std::size_t r = 0; r < 4; ++r) {
      const auto left = broadcast<DoubleVec>(
          column_i[r / kDoubleLanes * kDoubleLanes * n_rows + r % kDoubleLanes + offset]);
      MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
        const auto right = load<DoubleVec>(packed + (j + w * kDoubleLanes) * n_rows + offset);
        totals[r][w] = mul_add(left, right, totals[r][w]);
      }
    }
  }
  MLX_UNROLL for (std::size_t r = 0; r < 4; ++r) {
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
      add_in_place(gram + (i + r) * stride + j + w * kDoubleLanes, totals[r][w]);
    }
  }
}

void add_weighted_gram(const RowSlice& x, const double* weights, const double* origin,
                       double* scratch, double* gram, std::size_t stride) {
  const std::size_t n_rows = x.n_rows, n_cols = x.n_cols;
  // Each row is scaled by the square root of its weight, so that one matrix serves as both factors.
  for (std::size_t i = 0; i < n_rows; ++i) {
    const double sqrt_weight = sqrt(weights[i]), *row = x.rows[i] + x.first_col;
    // A tile reads 4 columns, which can extend past the last vector that is written below.
    if (kDoubleLanes < 4)
      store(scratch + (n_cols - 1) / 4 * 4 * n_rows + (n_rows + i) * kDoubleLanes, DoubleVec{});
    for_each_masked_vector(n_cols, [&](std::size_t j, auto read) {
      store(scratch + j * n_rows + i * kDoubleLanes,
            (read(row + j) - read(origin + j)) * sqrt_weight);
    });
  }
  // Covers the lower triangle with tiles of 4 rows by up to 3 vectors.
  for (std::size_t j = 0; j < n_cols; j += 3 * kDoubleLanes) {
    for (std::size_t i = j / 4 * 4; i < n_cols; i += 4) {
      const std::size_t width = (min(i + 4, n_cols) - j + kDoubleLanes - 1) / kDoubleLanes;
      if (width == 1) add_gram_tile<1>(scratch, n_rows, i, j, gram, stride);
      if (width == 2) add_gram_tile<2>(scratch, n_rows, i, j, gram, stride);
      if (width >= 3) add_gram_tile<3>(scratch, n_rows, i, j, gram, stride);
    }
  }
}

}  // namespace
}  // namespace mlx::classic::simd
