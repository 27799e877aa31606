// Encoding of rows, and the proof that estimates from their codes bound the true distances.
//
// Let x be a row after centering and scaling, x' the value of its code, and u = 2^-24.
//
// 1. |x - x'| <= rho |x|. Float codes round each element, so rho = u. int16 elements are multiples
//    of the step |x| / kInt16Norm, so rho = sqrt(n_dims) / 2 / kInt16Norm, plus rounding.
// 2. For a point c at distance D, |c| <= |x| + D. By the triangle inequality, the distance D'
//    between the codes satisfies |D - D'| <= 2 rho |x| + rho D. The first term is the row's
//    *distance error*.
// 3. With float codes, the estimate of D' is a sum of direct differences, so its relative error is
//    at most (n_dims + 3) u.
//    With int16 codes, D'^2 = |x'|^2 + |c'|^2 - 2 x'.c'. The dot product is an exact integer, since
//    by Cauchy-Schwarz it is below 2^31. The float operations after it have an error of at most
//    7u (|x'|^2 + |c'|^2). The stored squared norms are raised by a relative 8u, so the estimate is
//    never too low, and is too high by at most 48u |x'|^2 + 32u D'^2. The first term is the row's
//    *squared error*.
// 4. kMinError covers rows whose norm is small enough for these steps to underflow. Rows whose norm
//    is large enough to overflow get kOutOfRangeError, which excludes no point.
#pragma once

#include "simd/impl/norms.hpp"
#include "simd/impl/register_tile.hpp"
#include "simd/quantization.hpp"

namespace mlx::classic::simd {
namespace {

constexpr float kUnitRoundoff = 0x1p-24F;
/// The L2 norm of an int16 code, in quantization steps.
constexpr float kInt16Norm = 32000;
/// The limits of step 4. A row's norm is raised to kMinNorm when its int16 step is computed, and is
/// out of range above kMaxNorm.
constexpr float kMinNorm = 0x1p-45F;
constexpr float kMinError = 0x1p-42F;
constexpr float kMaxNorm = 0x1p60F;
constexpr float kOutOfRangeError = 0x1p63F;

/// Converts estimated reduced distances to bounds on distances, and radii to thresholds on
/// estimates. V is float or FloatVec, and `error` is the row's distance error.
class QuantizationErrorBound {
 public:
  /// `extra_error` is any further relative error that the caller introduces in an estimate.
  explicit QuantizationErrorBound(const QuantizerParams& params, float extra_error = 0)
      : is_squared_(params.norm == Norm::squared_l2) {
    const auto n_dims = static_cast<float>(params.n_dims);
    // The terms of steps 1 to 3, each rounded up for a safety margin: 1/2 to 0.51, 2 to 2.02, 48 to
    // 50, and 1 to 1.02 or 1.1.
    const float rho = params.use_int16 ? 0.51F * sqrt(n_dims) / kInt16Norm + 8 * kUnitRoundoff
                                       : 2 * kUnitRoundoff;
    error_per_norm_ = 2.02F * rho;
    // The distance error is at least 2 rho |x|, so its square over 4 rho^2 bounds |x|^2.
    squared_error_factor_ = params.use_int16 ? 50 * kUnitRoundoff / (4 * rho * rho) : 0;
    // The term 64 u also covers the rounding of the bounds and of the canonical distance.
    const float relative_error =
        1.02F * rho + extra_error + (64 + (params.use_int16 ? 0 : 2 * n_dims)) * kUnitRoundoff;
    lower_factor_ = 1 / (1 + 1.1F * relative_error);
    upper_factor_ = 1 + 1.1F * relative_error;
  }

  MLX_INLINE float compute_distance_error(float row_norm) const {
    return error_per_norm_ * row_norm + kMinError;
  }

  template <class V>
  MLX_INLINE V compute_lower_bound(V estimate, V error) const {
    const V distance =
        is_squared_ ? sqrt(max(estimate - compute_squared_error(error), V{})) : estimate;
    return min(distance, broadcast<V>(kMaxNorm)) * lower_factor_ - error;
  }

  template <class V>
  MLX_INLINE V compute_upper_bound(V estimate, V error) const {
    return ((is_squared_ ? sqrt(estimate) : estimate) + error) * upper_factor_;
  }

  /// Every point within `radius` has an estimate below the result.
  template <class V>
  MLX_INLINE V compute_threshold(V radius, V error) const {
    const V distance = (radius + error) * upper_factor_;
    return is_squared_ ? distance * distance + compute_squared_error(error) : distance;
  }

 private:
  template <class V>
  MLX_INLINE V compute_squared_error(V error) const {
    return error * error * squared_error_factor_;
  }

  bool is_squared_;
  float error_per_norm_, squared_error_factor_, lower_factor_, upper_factor_;
};

/// Writes (row - origin) * scale as floats, and returns the sum of their terms under `Op`.
template <class Op>
MLX_INLINE float write_scaled_row(const QuantizerParams& params, const double* row, float* out) {
  // The type of `tag`, double or DoubleVec, selects a scalar or a vector load.
  const auto load_scaled = [&](std::size_t j, auto tag) {
    return (load<decltype(tag)>(row + j) - load<decltype(tag)>(params.origin + j)) * params.scale;
  };
  if (params.n_dims < kFloatLanes) {
    float sum = 0;
    for (std::size_t j = 0; j < params.n_dims; ++j) {
      const auto value = static_cast<float>(load_scaled(j, 0.0));
      store(out + j, value);
      sum += Op::compute_term(value);
    }
    return sum;
  }
  const auto write_vector = [&](std::size_t j) {
    const FloatVec values =
        convert_to_floats(load_scaled(j, DoubleVec{}), load_scaled(j + kDoubleLanes, DoubleVec{}));
    store(out + j, values);
    return Op::compute_term(values);
  };
  FloatVec sums{};
  std::size_t j = 0;
  for (; j + kFloatLanes <= params.n_dims; j += kFloatLanes) sums += write_vector(j);
  // The last vector overlaps the previous one, so its first lanes are not summed again.
  if (const auto overlap = static_cast<std::int32_t>(j + kFloatLanes - params.n_dims);
      j < params.n_dims)
    sums += make_lane_indices() >= overlap ? write_vector(params.n_dims - kFloatLanes) : FloatVec{};
  return reduce_sum(sums);
}

/// Writes the elements of a float code. Returns the scaled row's L1 norm, which is an upper bound
/// on its other norms.
MLX_INLINE float encode_float_row(const QuantizerParams& params, const double* row,
                                  CodeWord* code) {
  return write_scaled_row<L1Op>(params, row, reinterpret_cast<float*>(code + kFloatHeaderWords));
}

/// Writes an int16 code, except its error word. `values` is a scaled row, which must be followed by
/// a vector of zeros.
MLX_INLINE void encode_int16_row(const QuantizerParams& params, const float* values, float row_norm,
                                 CodeWord* code) {
  const std::size_t n_words = params.n_words - kInt16HeaderWords;
  // Word j holds elements j and n_words + j. Any pairing gives the same dot product.
  const float step = max(row_norm, kMinNorm) * (1 / kInt16Norm), inverse_step = 1 / step;
  const auto quantize_pairs = [&](std::size_t j) {
    const Int32Vec low = round_to_int32(load<FloatVec>(values + j) * inverse_step);
    const Int32Vec high = round_to_int32(load<FloatVec>(values + n_words + j) * inverse_step);
    // Packs `low` and `high` into the low and high 16 bits of each word.
    return (low & 0xffff) | (high * 0x10000);
  };
  Int32Vec sum_squares{};
  for (std::size_t j = 0; j < n_words; j += kFloatLanes) {
    const Int32Vec pairs =
        quantize_pairs(j) & (make_lane_indices() < static_cast<std::int32_t>(n_words - j));
    store_partial(code + kInt16HeaderWords + j, pairs, min(kFloatLanes, n_words - j));
    sum_squares += dot_int16_pairs(pairs, pairs);
  }
  const double squared_norm = static_cast<double>(reduce_sum(sum_squares)) * step * step;
  store(code + kStepWord, step);
  store(code + kSquaredNormWord, static_cast<float>(squared_norm * (1 + 8 * kUnitRoundoff)));
}

void encode_rows(const QuantizerParams& shared_params, RowPointers rows, std::size_t n_rows,
                 float* scratch, CodeWord* codes) {
  const QuantizerParams params = shared_params;  // The stores below cannot alias a local copy.
  const QuantizationErrorBound bound(params);
  // Each row is a long dependency chain. Running each stage over a batch lets the chains overlap.
  const std::size_t stride = params.n_dims + kFloatLanes,
                    max_batch_size = min(kFloatLanes, 1 + kEncodeScratchSize / stride);
  for (std::size_t begin = 0; begin < n_rows; begin += max_batch_size) {
    const std::size_t batch_size = min(max_batch_size, n_rows - begin);
    float norms[kFloatLanes];
    for (std::size_t i = 0; i < batch_size; ++i) {
      if (params.use_int16) {
        store(scratch + i * stride + params.n_dims, FloatVec{});
        norms[i] =
            sqrt(write_scaled_row<SquaredL2Op>(params, rows[begin + i], scratch + i * stride));
      } else {
        norms[i] = encode_float_row(params, rows[begin + i], codes + i * params.n_words);
      }
    }
    for (std::size_t i = 0; i < batch_size; ++i, codes += params.n_words) {
      const bool is_out_of_range = !(norms[i] <= kMaxNorm);
      if (is_out_of_range) {
        __builtin_memset(codes, 0, params.n_words * sizeof(CodeWord));
      } else if (params.use_int16) {
        encode_int16_row(params, scratch + i * stride, norms[i], codes);
      }
      store(codes + kErrorWord,
            is_out_of_range ? kOutOfRangeError : bound.compute_distance_error(norms[i]));
    }
  }
}

/// The register tile's Op for the squared distance between two int16 codes.
struct Int16SquaredL2Op {
  using Vector = Int32Vec;
  static constexpr std::size_t kHeaderSize = kInt16HeaderWords;

  MLX_INLINE static Int32Vec accumulate(Int32Vec total, Int32Vec a, Int32Vec b) {
    return total + dot_int16_pairs(a, b);
  }

  MLX_INLINE static FloatVec finalize(Int32Vec dot, const CodeWord* row, const CodeWord* panel) {
    const auto load_row_word = [&](std::size_t word) {
      return broadcast<FloatVec>(load<float>(row + word));
    };
    const auto load_panel_word = [&](std::size_t word) {
      return load<FloatVec>(panel + word * kFloatLanes);
    };
    return mul_add(__builtin_convertvector(dot, FloatVec) * (load_panel_word(kStepWord) * -2),
                   load_row_word(kStepWord),
                   load_row_word(kSquaredNormWord) + load_panel_word(kSquaredNormWord));
  }
};

/// Calls body(op) with the register tile's Op that estimates reduced distances between codes.
template <class Body>
void dispatch_code_distance(const QuantizerParams& params, const Body& body) {
  if (params.use_int16) return body(Int16SquaredL2Op{});
  if (params.norm == Norm::squared_l2)
    return body(TileOp<SquaredL2Op, FloatVec, kFloatHeaderWords>{});
  if (params.norm == Norm::l1) return body(TileOp<L1Op, FloatVec, kFloatHeaderWords>{});
  body(TileOp<LinfOp, FloatVec, kFloatHeaderWords>{});
}

}  // namespace
}  // namespace mlx::classic::simd
