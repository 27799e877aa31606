#include "distance/scalar_quantizer.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "data/subsample.hpp"
#include "linalg/panels.hpp"
#include "simd/row_ops.hpp"

namespace mlx::classic::distance {
namespace {

/// Whether int16 codes can separate neighbors. They resolve about 1e-4 of a point's distance from
/// `origin`, or 1e-3 if distances are computed from their squares. That suffices unless over a
/// third of the sampled points have a neighbor within 1e-2 of that distance.
bool is_int16_precise_enough(const MetricSpace& space, const data::DenseMatrix& points,
                             const double* origin) {
  const std::vector<std::size_t> sample = data::sample_evenly_spaced(points.rows());
  const auto has_close_neighbor = [&](std::size_t i) {
    // The distances are squared, so the ratio 1e-2 becomes 1e-4.
    const double threshold = 1e-4 * space.compute_reduced_distance(points[i], origin);
    return std::any_of(sample.begin(), sample.end(), [&](std::size_t j) {
      const double squared_distance = space.compute_reduced_distance(points[i], points[j]);
      return squared_distance > 0 && squared_distance < threshold;
    });
  };
  const std::size_t n_unresolved = std::count_if(sample.begin(), sample.end(), has_close_neighbor);
  return 3 * n_unresolved <= sample.size();
}

/// Returns how many rows' codes fit in a budget of 3/8 of the input's size, but at least 48 bytes
/// per row and 16 MiB. That keeps the memory of a fit under half the size of a large input, with a
/// margin for a huge page that is only partly used.
std::size_t count_cacheable_rows(const MetricRows& rows, const ScalarQuantizer& quantizer) {
  if (rows.is_sparse()) return 0;
  const std::size_t row_bytes = rows.matrix().cols() * get_itemsize(rows.matrix().dtype());
  const std::size_t budget_bytes =
      std::max<std::size_t>(16 << 20, rows.size() * std::max<std::size_t>(48, row_bytes * 3 / 8));
  return std::min(rows.size(), budget_bytes / (quantizer.n_code_words() * sizeof(simd::CodeWord)));
}

}  // namespace

double compute_max_abs(const data::DenseMatrix& points) {
  const data::DenseMatrix zeros(1, points.cols());
  const double* origin = zeros[0];
  double max_abs = 0;
  for (std::size_t i = 0; i < points.rows(); ++i) {
    const double* point = points[i];
    double linf_norm = 0;
    simd::get_distance_kernels().compute_distances({simd::Norm::linf, /*p=*/0, points.cols()},
                                                   &point, &origin, /*n_pairs=*/1, &linf_norm);
    max_abs = std::max(max_abs, linf_norm);
  }
  return max_abs;
}

// The subsample is densified, so for sparse input it has only one row.
ScalarQuantizer::ScalarQuantizer(const MetricRows& training_rows, double max_abs)
    : ScalarQuantizer(
          training_rows.space(),
          training_rows.to_dense(data::sample_evenly_spaced(
              training_rows.size(), training_rows.is_sparse() ? 1 : data::kDefaultSampleSize)),
          max_abs) {}

ScalarQuantizer::ScalarQuantizer(const MetricSpace& space, const data::DenseMatrix& training_points,
                                 double max_abs)
    : space_(space), origin_(data::estimate_column_medians(training_points.view())) {
  const std::size_t n_dims = training_points.cols();
  const simd::Norm norm = space_.distance_params().norm;
  // int16 codes have a longer header, so they need enough dimensions to be faster. Their error
  // bound grows with sqrt(n_dims), to 0.4% of a row's norm at 65536.
  const bool use_int16 = norm == simd::Norm::squared_l2 && n_dims >= 16 && n_dims <= 65536 &&
                         is_int16_precise_enough(space, training_points, origin_.data());
  // Scale norms to at most 2^50. Their squares then fit in float32, and most of its exponent range
  // remains for smaller distances.
  // A centered row's norm is at most 2 * max_abs * n_dims, which is below 2^exponent.
  const int exponent = max_abs > 0 ? std::ilogb(max_abs * double(n_dims)) + 2 : 0;
  // The limit of 2^1000 keeps `scale` finite.
  const double scale = std::ldexp(1.0, std::min(50 - exponent, 1000));
  const std::size_t n_words = use_int16 ? simd::kInt16HeaderWords + base::ceil_div(n_dims, 2)
                                        : simd::kFloatHeaderWords + n_dims;
  params_ = {use_int16, norm, n_dims, n_words, origin_.data(), scale};
  inverse_scale_ = 1 / scale;
}

QuantizedMatrix::QuantizedMatrix(parallel::Executor& executor, const MetricRows& rows,
                                 const ScalarQuantizer& quantizer)
    : rows_(rows),
      quantizer_(quantizer),
      n_cached_rows_(count_cacheable_rows(rows, quantizer)),
      cached_codes_(n_cached_rows_ * quantizer.n_code_words()) {
  parallel::PerWorker<CodeReader> readers(executor);
  const parallel::ChunkSchedule schedule(n_cached_rows_,
                                         /*iteration_ns=*/2 * rows.space().read_ns());
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    readers[chunk].encode_rows(quantizer, rows, chunk,
                               &cached_codes_[chunk.begin * quantizer.n_code_words()]);
  });
}

void CodeReader::encode_rows(const ScalarQuantizer& quantizer, simd::RowPointers points,
                             std::size_t n_points, simd::CodeWord* out) {
  float* scratch = base::ensure_capacity(
      scratch_, quantizer.params().n_dims + simd::kMaxLanes + simd::kEncodeScratchSize);
  simd::get_quantization_kernels().encode_rows(quantizer.params(), points, n_points, scratch, out);
}

void CodeReader::encode_rows(const ScalarQuantizer& quantizer, const MetricRows& rows,
                             data::IndexView selection, simd::CodeWord* out) {
  row_reader_.for_each_block(
      rows, selection, [&](simd::RowPointers points, std::size_t offset, std::size_t n_points) {
        encode_rows(quantizer, points, n_points, out + offset * quantizer.n_code_words());
      });
}

simd::CodePointers CodeReader::read(const QuantizedMatrix& matrix, data::IndexView selection) {
  const std::size_t n_rows = selection.size(), n_words = matrix.quantizer().n_code_words();
  const simd::CodeWord** pointers = base::ensure_capacity(code_pointers_, n_rows);
  // The cached rows are a prefix of `selection`.
  std::size_t n_cached = n_rows;
  while (n_cached > 0 && selection[n_cached - 1] >= matrix.n_cached_rows_) --n_cached;
  const simd::CodeWord* cached_codes = matrix.cached_codes_.data();
  for (std::size_t i = 0; i < n_cached; ++i) pointers[i] = cached_codes + selection[i] * n_words;

  const std::size_t n_uncached = n_rows - n_cached;
  simd::CodeWord* codes = base::ensure_capacity(uncached_codes_, n_uncached * n_words);
  encode_rows(matrix.quantizer(), matrix.rows(), selection.slice(n_cached, n_uncached), codes);
  for (std::size_t i = 0; i < n_uncached; ++i) pointers[n_cached + i] = codes + i * n_words;
  return pointers;
}

QuantizedPanels::QuantizedPanels(const ScalarQuantizer& quantizer, std::size_t n_points)
    : quantizer_(&quantizer),
      n_points_(n_points),
      words_(base::round_up(n_points, simd::get_row_kernels().n_float_lanes) *
             quantizer.n_code_words()) {
  pad_panel(n_points);
}

void QuantizedPanels::encode_points(std::size_t first_slot, simd::RowPointers points,
                                    std::size_t n_points) {
  const std::size_t n_words = quantizer_->n_code_words();
  const std::size_t n_lanes = simd::get_row_kernels().n_float_lanes;
  base::Buffer<simd::CodeWord> codes(n_points * n_words);
  CodeReader().encode_rows(*quantizer_, points, n_points, codes.data());
  for (std::size_t i = 0; i < n_points; ++i)
    linalg::pack_panel_point(words_.data(), n_lanes, first_slot + i, &codes[i * n_words], n_words);
}

void QuantizedPanels::pad_panel(std::size_t first_slot) {
  // An int16 code gets an infinite squared norm, and a float32 code an infinite first coordinate.
  const std::size_t infinite_word =
      quantizer_->params().use_int16 ? simd::kSquaredNormWord : simd::kFloatHeaderWords;
  const float infinity = std::numeric_limits<float>::infinity();
  std::vector<simd::CodeWord> padding_code(quantizer_->n_code_words());
  std::memcpy(&padding_code[infinite_word], &infinity, sizeof infinity);
  const std::size_t n_lanes = simd::get_row_kernels().n_float_lanes;
  for (std::size_t slot = first_slot; slot % n_lanes != 0; ++slot)
    linalg::pack_panel_point(words_.data(), n_lanes, slot, padding_code.data(),
                             padding_code.size());
}

}  // namespace mlx::classic::distance
