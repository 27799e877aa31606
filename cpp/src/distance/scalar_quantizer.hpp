// Scalar quantization with proven error bounds, used as a filter before exact distances.
//
// Points are centered, scaled and rounded to float32 or int16 *codes*, from which the kernels
// estimate distances up to four times as fast as in float64. Each estimate is a lower and an upper
// bound, which simd/impl/quantization.hpp proves. The canonical distance decides every comparison
// that the bounds cannot, so quantization affects speed but never a result.
#pragma once

#include <cstddef>
#include <vector>

#include "base/buffer.hpp"
#include "data/dense_matrix.hpp"
#include "data/row_reader.hpp"
#include "distance/metric_rows.hpp"
#include "simd/distance.hpp"
#include "simd/quantization.hpp"
#include "simd/types.hpp"

namespace mlx::classic::distance {

/// Selects the origin, the scale and the element type of the codes. Borrows the metric space.
class ScalarQuantizer {
 public:
  /// Trains on a subsample of `training_rows`. `max_abs` must bound the absolute coordinates of all
  /// points that are stored in QuantizedPanels. Queries may have any magnitude.
  ScalarQuantizer(const MetricRows& training_rows, double max_abs);
  ScalarQuantizer(const MetricSpace& space, const data::DenseMatrix& training_points,
                  double max_abs);
  /// Not copyable, because `params_` points into `origin_`.
  ScalarQuantizer(const ScalarQuantizer&) = delete;
  ScalarQuantizer& operator=(const ScalarQuantizer&) = delete;

  const simd::QuantizerParams& params() const { return params_; }
  std::size_t n_code_words() const { return params_.n_words; }
  /// The estimated time to compare two codes.
  double estimate_pair_ns() const {
    return 0.15 + (params_.use_int16 ? 0.022 : 0.045) * double(n_code_words());
  }

  /// Converts a canonical reduced distance to a norm in the scale of the codes, rounding up.
  float reduced_to_upper_bound(double reduced) const {
    return static_cast<float>(space_.reduced_to_norm(reduced) * params_.scale * (1 + 0x1p-20));
  }
  /// Converts a norm in the scale of the codes to a reduced distance.
  double bound_to_reduced(float bound) const {
    const double norm = bound * inverse_scale_;
    return params_.norm == simd::Norm::squared_l2 ? norm * norm : norm;
  }

 private:
  const MetricSpace& space_;
  std::vector<double> origin_;
  simd::QuantizerParams params_;
  double inverse_scale_;
};

/// The maximum absolute element of `points`.
double compute_max_abs(const data::DenseMatrix& points);

/// Rows with a cache of their codes. CodeReader encodes the uncached rows on demand. Borrows the
/// quantizer.
class QuantizedMatrix {
 public:
  /// Caches no codes. For rows that are read only once.
  QuantizedMatrix(const MetricRows& rows, const ScalarQuantizer& quantizer)
      : rows_(rows), quantizer_(quantizer) {}
  /// Caches the codes of as many leading rows as a memory budget allows.
  QuantizedMatrix(parallel::Executor& executor, const MetricRows& rows,
                  const ScalarQuantizer& quantizer);

  const MetricRows& rows() const { return rows_; }
  const ScalarQuantizer& quantizer() const { return quantizer_; }

 private:
  friend class CodeReader;

  MetricRows rows_;
  const ScalarQuantizer& quantizer_;
  std::size_t n_cached_rows_ = 0;
  base::Buffer<simd::CodeWord> cached_codes_;
};

/// Holds one thread's buffers for reading and computing codes.
class CodeReader {
 public:
  /// Pointers to the codes of the selected rows, valid until the next read. `selection` must be in
  /// ascending order.
  simd::CodePointers read(const QuantizedMatrix& matrix, data::IndexView selection);

  /// Writes the codes of `points`, or of the selected `rows`, consecutively to `out`.
  void encode_rows(const ScalarQuantizer& quantizer, simd::RowPointers points, std::size_t n_points,
                   simd::CodeWord* out);
  void encode_rows(const ScalarQuantizer& quantizer, const MetricRows& rows,
                   data::IndexView selection, simd::CodeWord* out);

 private:
  data::RowReader row_reader_;
  base::Buffer<const simd::CodeWord*> code_pointers_;
  base::Buffer<simd::CodeWord> uncached_codes_;
  base::Buffer<float> scratch_;
};

/// The codes of the points that queries are compared with, packed into panels. Borrows the
/// quantizer.
class QuantizedPanels {
 public:
  QuantizedPanels(const ScalarQuantizer& quantizer, std::size_t n_points);

  /// Encodes `points` into the slots from `first_slot` on. Threads may write disjoint slots
  /// concurrently.
  void encode_points(std::size_t first_slot, simd::RowPointers points, std::size_t n_points);
  /// Fills the slots from `first_slot` to the end of its panel with a point at infinity.
  void pad_panel(std::size_t first_slot);
  /// `first_slot` must be the first slot of a panel.
  simd::CodePanels slice(std::size_t first_slot, std::size_t n_points) const {
    return {words_.data() + first_slot * quantizer_->n_code_words(), n_points};
  }
  simd::CodePanels view() const { return slice(0, n_points_); }

 private:
  const ScalarQuantizer* quantizer_;
  std::size_t n_points_;
  base::Buffer<simd::CodeWord> words_;
};

}  // namespace mlx::classic::distance
