// Searches over codes. They are sinks of the register tile, so no matrix of estimates is stored.
#pragma once

#include "simd/impl/quantization.hpp"
#include "simd/impl/register_tile.hpp"
#include "simd/quantization.hpp"

namespace mlx::classic::simd {
namespace {

/// The number of rows that are searched together: a multiple of both kRegisterTileRows and
/// kFloatLanes.
constexpr std::size_t kSearchBatchSize = 48;

/// Loads the distance errors of up to kFloatLanes rows.
MLX_INLINE FloatVec load_distance_errors(CodePointers rows, std::size_t n_rows) {
  FloatVec errors{};
  MLX_UNROLL for (std::size_t lane = 0; lane < kFloatLanes; ++lane) {
    errors[lane] = load<float>(rows[min(lane, n_rows - 1)] + kErrorWord);
  }
  return errors;
}

/// The two lowest keys in each lane. A key is an estimate whose low bits are replaced with the
/// point's index. Non-negative floats have the same order as their bits.
struct TopTwoKeys {
  Int32Vec best, second;
};

/// Reduces the keys of each of `Rows` rows across lanes. If Rows == kFloatLanes, lane i of the
/// result belongs to row i.
template <std::size_t Rows>
MLX_INLINE TopTwoKeys reduce_top_two(const Int32Vec* best_keys, const Int32Vec* second_keys) {
  if constexpr (Rows == 1) {
    return {*best_keys, *second_keys};
  } else {
    constexpr std::size_t kHalf = Rows / 2;
    const TopTwoKeys a = reduce_top_two<kHalf>(best_keys, second_keys);
    const TopTwoKeys b = reduce_top_two<kHalf>(best_keys + kHalf, second_keys + kHalf);
    const Int32Vec best = shuffle_butterfly<kHalf, 0>(a.best, b.best),
                   swapped_best = shuffle_butterfly<kHalf, kHalf>(a.best, b.best);
    const Int32Vec second = min(shuffle_butterfly<kHalf, 0>(a.second, b.second),
                                shuffle_butterfly<kHalf, kHalf>(a.second, b.second));
    return {min(best, swapped_best), min(max(best, swapped_best), second)};
  }
}

/// Tracks the two lowest keys of each row in each lane.
struct TopTwoSink {
  Int32Vec* best_keys;
  Int32Vec* second_keys;
  std::int32_t estimate_mask;

  template <std::size_t Width>
  MLX_INLINE void operator()(std::size_t row, std::size_t first_point,
                             const FloatVec (&estimates)[Width]) const {
    Int32Vec best = best_keys[row], second = second_keys[row];
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
      const Int32Vec indices =
          make_lane_indices() + static_cast<std::int32_t>(first_point + w * kFloatLanes);
      const Int32Vec keys = (bit_cast<Int32Vec>(estimates[w]) & estimate_mask) | indices;
      second = min(second, max(best, keys));
      best = min(best, keys);
    }
    best_keys[row] = best;
    second_keys[row] = second;
  }
};

void estimate_nearest(const QuantizerParams& params, CodePointers rows, std::size_t n_rows,
                      CodePanels panels, const NearestEstimates& out) {
  // A power of two above every index. The bits that the index replaces add to the relative error.
  std::int32_t index_limit = kFloatLanes;
  while (static_cast<std::size_t>(index_limit) < panels.n_points) index_limit *= 2;
  const QuantizationErrorBound bound(params, 2 * kUnitRoundoff * static_cast<float>(index_limit));
  const Int32Vec infinite_key = bit_cast<Int32Vec>(broadcast<FloatVec>(__builtin_inff()));

  Int32Vec best_keys[kSearchBatchSize], second_keys[kSearchBatchSize];
  TopTwoSink sink{best_keys, second_keys, /*estimate_mask=*/-index_limit};
  for (std::size_t begin = 0; begin < n_rows; begin += kSearchBatchSize) {
    const std::size_t batch_size = min(kSearchBatchSize, n_rows - begin);
    for (std::size_t i = 0; i < (batch_size + kFloatLanes - 1) / kFloatLanes * kFloatLanes; ++i)
      best_keys[i] = second_keys[i] = infinite_key;
    dispatch_code_distance(params, [&](auto op) {
      compute_all_pairs(op, rows + begin, batch_size, panels.words, panels.n_points, params.n_words,
                        sink);
    });
    for (std::size_t i = 0; i < batch_size; i += kFloatLanes) {
      const TopTwoKeys keys = reduce_top_two<kFloatLanes>(best_keys + i, second_keys + i);
      const auto best = bit_cast<FloatVec>(keys.best & -index_limit);
      const auto second = bit_cast<FloatVec>(keys.second & -index_limit);
      const FloatVec errors = load_distance_errors(rows + begin + i, batch_size - i);
      store(out.indices + begin + i, keys.best & (index_limit - 1));
      store(out.lower + begin + i, bound.compute_lower_bound(best, errors));
      store(out.upper + begin + i, bound.compute_upper_bound(best, errors));
      store(out.second_lower + begin + i, bound.compute_lower_bound(second, errors));
    }
  }
}

/// Appends the pairs whose estimate is below the row's threshold. Stores the estimate in
/// CandidatePair::upper.
struct CandidateSink {
  const float* thresholds;
  std::size_t first_row;
  CandidatePair* next;

  template <std::size_t Width>
  MLX_INLINE void operator()(std::size_t row, std::size_t first_point,
                             const FloatVec (&estimates)[Width]) {
    std::uint32_t bitmask = 0;
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
      bitmask |= to_bitmask(estimates[w] < thresholds[row]) << (w * kFloatLanes);
    }
    if (__builtin_expect(bitmask == 0, 1)) return;
    float values[Width * kFloatLanes];
    MLX_UNROLL for (std::size_t w = 0; w < Width; ++w) {
      store(values + w * kFloatLanes, estimates[w]);
    }
    for (; bitmask != 0; bitmask &= bitmask - 1, ++next) {
      const int lane = __builtin_ctz(bitmask);
      next->row = static_cast<std::uint32_t>(first_row + row);
      next->point = static_cast<std::uint32_t>(first_point + lane);
      next->upper = values[lane];
    }
  }
};

std::size_t find_candidates_within(const QuantizerParams& params, CodePointers rows,
                                   const float* radii, std::size_t n_rows, CodePanels panels,
                                   CandidatePair* out) {
  const QuantizationErrorBound bound(params);
  float thresholds[kSearchBatchSize];
  CandidateSink sink{thresholds, /*first_row=*/0, out};
  for (std::size_t begin = 0; begin < n_rows; begin += kSearchBatchSize) {
    const std::size_t batch_size = min(kSearchBatchSize, n_rows - begin);
    for (std::size_t i = 0; i < batch_size; i += kFloatLanes) {
      store(thresholds + i,
            bound.compute_threshold(load<FloatVec>(radii + begin + i),
                                    load_distance_errors(rows + begin + i, batch_size - i)));
    }
    sink.first_row = begin;
    dispatch_code_distance(params, [&](auto op) {
      compute_all_pairs(op, rows + begin, batch_size, panels.words, panels.n_points, params.n_words,
                        sink);
    });
  }
  for (CandidatePair* pair = out; pair != sink.next; ++pair) {
    const float estimate = pair->upper, error = load<float>(rows[pair->row] + kErrorWord);
    pair->lower = bound.compute_lower_bound(estimate, error);
    pair->upper = bound.compute_upper_bound(estimate, error);
  }
  return sink.next - out;
}

}  // namespace
}  // namespace mlx::classic::simd
