// Scalar quantization of rows, and searches that bound distances from the quantized rows.
// impl/quantization.hpp proves the bounds.
//
// A *code* is a quantized row: a header, then 32-bit words that each hold one float or two int16.
// A panel of codes holds one point per float lane, interleaved word by word.
//
// Arrays with one entry per row must be padded to a multiple of kMaxLanes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/distance.hpp"
#include "simd/types.hpp"

namespace mlx::classic::simd {

using CodeWord = std::uint32_t;
using CodePointers = const CodeWord* const*;

// The header of a code. Each word holds a float.
constexpr std::size_t kErrorWord = 0;        ///< The row's term in the error bound of a distance.
constexpr std::size_t kStepWord = 1;         ///< int16 only: the quantization step.
constexpr std::size_t kSquaredNormWord = 2;  ///< int16 only: the decoded row's squared L2 norm.
constexpr std::size_t kFloatHeaderWords = 1;
constexpr std::size_t kInt16HeaderWords = 3;

/// Extra scratch floats that let QuantizationKernels::encode_rows process rows in batches.
constexpr std::size_t kEncodeScratchSize = 1024;

/// Codes, and all bounds computed from them, refer to (x - origin) * scale.
struct QuantizerParams {
  bool use_int16;
  Norm norm;  ///< Norm::squared_l2. Float codes also support Norm::l1 and Norm::linf.
  std::size_t n_dims;
  std::size_t n_words;  ///< The size of a code, including its header.
  const double* origin;
  double scale;
};

struct CodePanels {
  const CodeWord* words;
  std::size_t n_points;
};

/// Output arrays with one entry per row.
struct NearestEstimates {
  std::int32_t* indices;  ///< The point with the lowest estimated distance.
  float* lower;           ///< A lower bound on the distance to that point.
  float* upper;           ///< An upper bound on the distance to that point.
  float* second_lower;    ///< A lower bound on the distance to every other point.
};

/// A row and a point that may be within the row's radius, with bounds on their distance.
struct CandidatePair {
  std::uint32_t row, point;
  float lower, upper;
};

struct QuantizationKernels {
  /// Writes `n_rows` consecutive codes. `scratch` holds n_dims + kMaxLanes + kEncodeScratchSize
  /// floats.
  void (*encode_rows)(const QuantizerParams& params, RowPointers rows, std::size_t n_rows,
                      float* scratch, CodeWord* codes);

  void (*estimate_nearest)(const QuantizerParams& params, CodePointers rows, std::size_t n_rows,
                           CodePanels panels, const NearestEstimates& out);

  /// Writes a superset of the pairs whose distance is within radii[row]. Returns their number.
  std::size_t (*find_candidates_within)(const QuantizerParams& params, CodePointers rows,
                                        const float* radii, std::size_t n_rows, CodePanels panels,
                                        CandidatePair* out);
};

const QuantizationKernels& get_quantization_kernels();

}  // namespace mlx::classic::simd
