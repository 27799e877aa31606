// The vector types, and the operations that the compiler's vector extensions cannot express. This
// is the only file with intrinsics.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#if defined(__AVX512F__) && !defined(__clang__)
// GCC 12 warns about its own AVX-512 header.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

#ifdef __AVX__
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define MLX_INLINE [[gnu::always_inline]] inline
#define MLX_UNROLL _Pragma("GCC unroll 16")

namespace mlx::classic::simd {
namespace {

#ifdef __AVX512F__
constexpr std::size_t kVectorBytes = 64;
constexpr const char* kInstructionSetName = "avx512";
#elif defined(__AVX2__)
constexpr std::size_t kVectorBytes = 32;
constexpr const char* kInstructionSetName = "avx2";
#elif defined(__aarch64__)
constexpr std::size_t kVectorBytes = 16;
constexpr const char* kInstructionSetName = "neon";
#else
constexpr std::size_t kVectorBytes = 16;
constexpr const char* kInstructionSetName = "baseline";
#endif

template <class T>
constexpr std::size_t kLanes = kVectorBytes / sizeof(T);
constexpr std::size_t kFloatLanes = kLanes<float>;
constexpr std::size_t kDoubleLanes = kLanes<double>;

using FloatVec = float __attribute__((vector_size(kVectorBytes)));
using DoubleVec = double __attribute__((vector_size(kVectorBytes)));
using Int32Vec = std::int32_t __attribute__((vector_size(kVectorBytes)));
using UInt64Vec = std::uint64_t __attribute__((vector_size(kVectorBytes)));
/// The result of comparing two DoubleVec: signed 64-bit lanes, -1 for true and 0 for false.
using DoubleMask = decltype(DoubleVec{} < DoubleVec{});

template <class T>
using Vec = std::conditional_t<std::is_same_v<T, float>, FloatVec, DoubleVec>;

/// An unaligned load of a vector or scalar.
template <class V>
MLX_INLINE V load(const void* source) {
  V value;
  __builtin_memcpy(&value, source, sizeof value);
  return value;
}

template <class V>
MLX_INLINE void store(void* target, V value) {
  __builtin_memcpy(target, &value, sizeof value);
}

template <class To, class From>
MLX_INLINE To bit_cast(From value) {
  static_assert(sizeof(To) == sizeof(From));
  return load<To>(&value);
}

/// Copies `value` to every lane. Subtracting zero, unlike adding it, compiles to no instruction.
template <class V, class T>
MLX_INLINE V broadcast(T value) {
  return value - V{};
}

/// Returns {0, 1, 2, ...}.
MLX_INLINE Int32Vec make_lane_indices() {
  Int32Vec indices{};
  for (std::size_t lane = 0; lane < kFloatLanes; ++lane)
    indices[lane] = static_cast<std::int32_t>(lane);
  return indices;
}

// These also take scalars, so that a vector loop and its scalar tail can share their code. min and
// max return `b` if either argument is NaN.
template <class V>
MLX_INLINE V min(V a, V b) {
  return a < b ? a : b;
}
template <class V>
MLX_INLINE V max(V a, V b) {
  return a > b ? a : b;
}
MLX_INLINE float abs(float x) { return __builtin_fabsf(x); }
MLX_INLINE double abs(double x) { return __builtin_fabs(x); }
MLX_INLINE FloatVec abs(FloatVec x) {
  return bit_cast<FloatVec>(bit_cast<Int32Vec>(x) & INT32_MAX);
}
MLX_INLINE DoubleVec abs(DoubleVec x) {
  return bit_cast<DoubleVec>(bit_cast<UInt64Vec>(x) & INT64_MAX);
}
MLX_INLINE float sqrt(float x) { return __builtin_sqrtf(x); }
MLX_INLINE double sqrt(double x) { return __builtin_sqrt(x); }

// Each instruction set defines:
//   to_bitmask(mask)         one bit per lane, set if the lane is true
//   load_as_doubles(source)  kDoubleLanes floats, converted to double
//   convert_to_floats(a, b)  the lanes of a, then those of b, converted to float
//   round_to_int32(x)        the nearest integers
//   dot_int16_pairs(a, b)    per lane of two int16: a[0] * b[0] + a[1] * b[1]
//   mul_add(a, b, c)         a * b + c, fused if the CPU has FMA
#ifdef __SSE2__
#ifdef __AVX512F__
#define MLX_X86(operation) _mm512_##operation
using NativeIntVec = __m512i;
MLX_INLINE unsigned to_bitmask(Int32Vec mask) {
  return _mm512_movepi32_mask(bit_cast<__m512i>(mask));
}
MLX_INLINE unsigned to_bitmask(DoubleMask mask) {
  return _mm512_movepi64_mask(bit_cast<__m512i>(mask));
}
MLX_INLINE DoubleVec load_as_doubles(const float* source) {
  return _mm512_cvtps_pd(_mm256_loadu_ps(source));
}
MLX_INLINE FloatVec convert_to_floats(DoubleVec a, DoubleVec b) {
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(a)), _mm512_cvtpd_ps(b), 1);
}
#elif defined(__AVX2__)
#define MLX_X86(operation) _mm256_##operation
using NativeIntVec = __m256i;
MLX_INLINE unsigned to_bitmask(Int32Vec mask) {
  return _mm256_movemask_ps(bit_cast<FloatVec>(mask));
}
MLX_INLINE unsigned to_bitmask(DoubleMask mask) {
  return _mm256_movemask_pd(bit_cast<DoubleVec>(mask));
}
MLX_INLINE DoubleVec load_as_doubles(const float* source) {
  return _mm256_cvtps_pd(_mm_loadu_ps(source));
}
MLX_INLINE FloatVec convert_to_floats(DoubleVec a, DoubleVec b) {
  return _mm256_set_m128(_mm256_cvtpd_ps(b), _mm256_cvtpd_ps(a));
}
#else
#define MLX_X86(operation) _mm_##operation
using NativeIntVec = __m128i;
MLX_INLINE unsigned to_bitmask(Int32Vec mask) { return _mm_movemask_ps(bit_cast<FloatVec>(mask)); }
MLX_INLINE unsigned to_bitmask(DoubleMask mask) {
  return _mm_movemask_pd(bit_cast<DoubleVec>(mask));
}
MLX_INLINE DoubleVec load_as_doubles(const float* source) {
  return DoubleVec{source[0], source[1]};
}
MLX_INLINE FloatVec convert_to_floats(DoubleVec a, DoubleVec b) {
  return _mm_movelh_ps(_mm_cvtpd_ps(a), _mm_cvtpd_ps(b));
}
#endif

MLX_INLINE FloatVec sqrt(FloatVec x) { return MLX_X86(sqrt_ps)(x); }
MLX_INLINE DoubleVec sqrt(DoubleVec x) { return MLX_X86(sqrt_pd)(x); }
MLX_INLINE Int32Vec round_to_int32(FloatVec x) {
  return bit_cast<Int32Vec>(MLX_X86(cvtps_epi32)(x));
}
MLX_INLINE Int32Vec dot_int16_pairs(Int32Vec a, Int32Vec b) {
  return bit_cast<Int32Vec>(
      MLX_X86(madd_epi16)(bit_cast<NativeIntVec>(a), bit_cast<NativeIntVec>(b)));
}
#ifdef __FMA__
MLX_INLINE FloatVec mul_add(FloatVec a, FloatVec b, FloatVec c) {
  return MLX_X86(fmadd_ps)(a, b, c);
}
MLX_INLINE DoubleVec mul_add(DoubleVec a, DoubleVec b, DoubleVec c) {
  return MLX_X86(fmadd_pd)(a, b, c);
}
#endif

#elif defined(__aarch64__)
MLX_INLINE unsigned to_bitmask(Int32Vec mask) { return vaddvq_s32(mask & Int32Vec{1, 2, 4, 8}); }
MLX_INLINE unsigned to_bitmask(DoubleMask mask) { return (mask[0] & 1) | (mask[1] & 2); }
MLX_INLINE DoubleVec load_as_doubles(const float* source) { return vcvt_f64_f32(vld1_f32(source)); }
MLX_INLINE FloatVec convert_to_floats(DoubleVec a, DoubleVec b) {
  return vcvt_high_f32_f64(vcvt_f32_f64(a), b);
}
MLX_INLINE FloatVec sqrt(FloatVec x) { return vsqrtq_f32(x); }
MLX_INLINE DoubleVec sqrt(DoubleVec x) { return vsqrtq_f64(x); }
MLX_INLINE Int32Vec round_to_int32(FloatVec x) { return vcvtnq_s32_f32(x); }
MLX_INLINE Int32Vec dot_int16_pairs(Int32Vec a, Int32Vec b) {
  const auto x = bit_cast<int16x8_t>(a), y = bit_cast<int16x8_t>(b);
  return vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}
MLX_INLINE FloatVec mul_add(FloatVec a, FloatVec b, FloatVec c) { return vfmaq_f32(c, a, b); }
MLX_INLINE DoubleVec mul_add(DoubleVec a, DoubleVec b, DoubleVec c) { return vfmaq_f64(c, a, b); }

#else
#error "mlx-classic supports x86-64 and AArch64"
#endif

template <class V>
MLX_INLINE V mul_add(V a, V b, V c) {
  return a * b + c;
}

/// Loads the first `count` lanes, from 1 to all, and sets the other lanes to zero.
MLX_INLINE DoubleVec load_partial(const double* source, std::size_t count) {
#ifdef __AVX512F__
  return _mm512_maskz_loadu_pd((1U << count) - 1, source);
#elif defined(__AVX2__)
  return _mm256_maskload_pd(source,
                            bit_cast<__m256i>(DoubleMask{0, 1, 2, 3} < std::int64_t(count)));
#else
  return count == 2 ? load<DoubleVec>(source) : DoubleVec{source[0], 0};
#endif
}

MLX_INLINE FloatVec load_partial(const float* source, std::size_t count) {
#ifdef __AVX512F__
  return _mm512_maskz_loadu_ps((1U << count) - 1, source);
#elif defined(__AVX2__)
  return _mm256_maskload_ps(source, bit_cast<__m256i>(make_lane_indices() < std::int32_t(count)));
#else
  return FloatVec{source[0], count > 1 ? source[1] : 0, count > 2 ? source[2] : 0,
                  count > 3 ? source[3] : 0};
#endif
}

MLX_INLINE DoubleVec load_as_doubles(const double* source) { return load<DoubleVec>(source); }
MLX_INLINE DoubleVec load_partial_as_doubles(const double* source, std::size_t count) {
  return load_partial(source, count);
}
MLX_INLINE DoubleVec load_partial_as_doubles(const float* source, std::size_t count) {
  float values[kFloatLanes];
  store(values, load_partial(source, count));
  return load_as_doubles(values);
}

/// Stores only the first `count` lanes.
MLX_INLINE void store_partial(std::uint32_t* target, Int32Vec values, std::size_t count) {
#ifdef __AVX512F__
  _mm512_mask_storeu_epi32(target, (1U << count) - 1, bit_cast<__m512i>(values));
#else
  if (count == kFloatLanes) return store(target, values);
  MLX_UNROLL for (std::size_t lane = 0; lane < kFloatLanes; ++lane) {
    if (lane < count) target[lane] = values[lane];
  }
#endif
}

/// Stores the lanes that `bitmask` selects contiguously, and returns their number. May overwrite a
/// whole vector at `target`.
MLX_INLINE std::size_t store_compressed(std::int32_t* target, Int32Vec values, unsigned bitmask) {
#ifdef __AVX512F__
  store(target, _mm512_maskz_compress_epi32(bitmask, bit_cast<__m512i>(values)));
  return __builtin_popcount(bitmask);
#else
  std::size_t count = 0;
  MLX_UNROLL for (std::size_t lane = 0; lane < kFloatLanes; ++lane) {
    target[count] = values[lane];
    count += (bitmask >> lane) & 1;
  }
  return count;
#endif
}

MLX_INLINE void add_in_place(double* sums, DoubleVec values) {
  store(sums, load<DoubleVec>(sums) + values);
}

/// True in the lanes that are not NaN.
MLX_INLINE DoubleMask is_observed(DoubleVec values) { return values <= __builtin_inf(); }

/// Lane i of the result is lane Pattern::get_source_lane(i) of the concatenation of `a` and `b`.
template <class Pattern, class V, std::size_t... Lane>
MLX_INLINE V shuffle(V a, V b, std::index_sequence<Lane...> /*lanes*/) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Pattern::get_source_lane(Lane)...);
#else
  return __builtin_shuffle(a, b, Int32Vec{Pattern::get_source_lane(Lane)...});
#endif
}

template <std::size_t SelectBit, std::size_t XorMask>
struct ButterflyPattern {
  static constexpr int get_source_lane(std::size_t lane) {
    return static_cast<int>((lane ^ XorMask) + ((lane & SelectBit) != 0 ? kFloatLanes : 0));
  }
};

/// Lane i of the result is b[i ^ XorMask] if i has `SelectBit` set, and a[i ^ XorMask] otherwise.
template <std::size_t SelectBit, std::size_t XorMask, class V>
MLX_INLINE V shuffle_butterfly(V a, V b) {
  return shuffle<ButterflyPattern<SelectBit, XorMask>>(a, b,
                                                       std::make_index_sequence<kFloatLanes>());
}

/// Reduces the lanes to a scalar with `combine`, halving their number at each step.
template <std::size_t XorMask = kFloatLanes / 2, class V, class Combine>
MLX_INLINE auto reduce_lanes(V values, Combine combine) {
  // XorMask counts 32-bit words, so the reduction ends once it is less than one lane.
  if constexpr (XorMask * sizeof(float) < sizeof(values[0])) {
    return values[0];
  } else {
    const auto words = bit_cast<Int32Vec>(values);
    return reduce_lanes<XorMask / 2>(
        combine(values, bit_cast<V>(shuffle_butterfly<0, XorMask>(words, words))), combine);
  }
}

template <class V>
MLX_INLINE auto reduce_sum(V values) {
  return reduce_lanes(values, [](V a, V b) { return a + b; });
}
MLX_INLINE double reduce_min(DoubleVec values) {
  return reduce_lanes(values, [](DoubleVec a, DoubleVec b) { return min(a, b); });
}
MLX_INLINE double reduce_max(DoubleVec values) {
  return reduce_lanes(values, [](DoubleVec a, DoubleVec b) { return max(a, b); });
}

/// Flushes subnormal numbers to zero on this thread while it is in scope. They are a hundred times
/// slower on some CPUs, and weight decay drives a network's unused weights into their range.
class FlushToZeroGuard {
 public:
  FlushToZeroGuard(const FlushToZeroGuard&) = delete;
  FlushToZeroGuard& operator=(const FlushToZeroGuard&) = delete;
#ifdef __SSE2__
  FlushToZeroGuard() : saved_flags_(_mm_getcsr()) {
    // Sets the flush-to-zero (0x8000) and denormals-are-zero (0x40) bits of MXCSR.
    _mm_setcsr(saved_flags_ | 0x8040);
  }
  ~FlushToZeroGuard() { _mm_setcsr(saved_flags_); }
#else
  FlushToZeroGuard() {
    __asm__ volatile("mrs %0, fpcr" : "=r"(saved_flags_));
    // Bit 24 of FPCR is flush-to-zero.
    __asm__ volatile("msr fpcr, %0" : : "r"(saved_flags_ | 1U << 24) : "memory");
  }
  ~FlushToZeroGuard() { __asm__ volatile("msr fpcr, %0" : : "r"(saved_flags_) : "memory"); }
#endif

 private:
  std::uint64_t saved_flags_;
};

}  // namespace
}  // namespace mlx::classic::simd
