#include "index/lower_bound_embedding.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "data/subsample.hpp"
#include "distance/metric_properties.hpp"
#include "stats/principal_axes.hpp"

namespace mlx::classic::index {
namespace {

constexpr std::size_t kPcaComponents = 16;
constexpr std::size_t kMaxEmbeddingDims = 64;
// With fewer rows the tree has too few leaves for pruning to recover the cost of the PCA.
constexpr std::size_t kMinRowsForPca = 2048;

}  // namespace

LowerBoundEmbedding::LowerBoundEmbedding(parallel::Executor& executor,
                                         const distance::MetricRows& rows, double max_abs) {
  const simd::DistanceParams& params = rows.space().distance_params();
  if (rows.space().metric() == Metric::precomputed || rows.is_sparse()) return;
  if (params.norm == simd::Norm::gower) {
    kind_ = Kind::gower;
    gower_embedding_ = distance::GowerEmbedding(params, rows.matrix(), kMaxEmbeddingDims);
    distance_params_ = {simd::Norm::l1, /*p=*/1, gower_embedding_.n_dims()};
    rounding_margin_ = 0x1p-48;
    return;
  }
  // The identity requires a norm that SearchKernels::find_queries_near_box supports.
  if (params.n_dims <= kMaxEmbeddingDims && distance::has_box_lower_bound(params.norm)) {
    kind_ = Kind::identity;
    distance_params_ = params;
  }
  if (params.norm != simd::Norm::squared_l2 || params.n_dims <= kPcaComponents ||
      rows.size() < kMinRowsForPca)
    return;

  stats::PrincipalAxes pca = stats::compute_principal_axes(
      executor, rows.to_dense(data::sample_evenly_spaced(rows.size(), /*max_size=*/256)),
      kPcaComponents);
  // PCA replaces the identity only if n_dims / 6 components explain 75% of the variance.
  const auto n_leading = static_cast<std::ptrdiff_t>(params.n_dims / 6);
  const auto ratios = pca.explained_variance_ratios.begin();
  if (is_identity() && std::reduce(ratios, ratios + n_leading) < 0.75) return;

  // Scaling the axes by slightly less than 1 keeps the map contractive despite their imperfect
  // orthonormality, and despite rounding errors that are proportional to the distance.
  double* axes = pca.axes[0];
  std::transform(axes, axes + kPcaComponents * params.n_dims, axes,
                 [](double value) { return value * (1 - 0x1p-20); });
  kind_ = Kind::pca;
  distance_params_ = {simd::Norm::squared_l2, /*p=*/2, kPcaComponents};
  axes_ = linalg::Float64Panels(pca.axes);
  origin_ =
      data::estimate_column_medians(rows.to_dense(data::sample_evenly_spaced(rows.size())).view());
  const auto input_dims = static_cast<double>(params.n_dims);
  // An embedded coordinate is a dot product of input_dims terms, so its rounding error is
  // proportional to input_dims times the norm of the point, at most sqrt(input_dims) * max_abs.
  rounding_margin_ = 0x1p-49 * input_dims * std::sqrt(input_dims) * max_abs;
}

simd::RowPointers LowerBoundEmbedding::Projector::embed_points(const LowerBoundEmbedding& embedding,
                                                               simd::RowPointers points,
                                                               std::size_t n_points) {
  if (embedding.is_identity()) return points;
  const double** row_pointers = base::ensure_capacity(row_pointers_, n_points);
  if (embedding.kind_ == Kind::constant) {
    static constexpr double kZero = 0;
    std::fill_n(row_pointers, n_points, &kZero);
    return row_pointers;
  }
  double* embedded = base::ensure_capacity(embedded_, n_points * embedding.n_dims());
  if (embedding.kind_ == Kind::gower) {
    for (std::size_t i = 0; i < n_points; ++i) {
      row_pointers[i] = embedded + i * embedding.n_dims();
      embedding.gower_embedding_(points[i], embedded + i * embedding.n_dims());
    }
    return row_pointers;
  }
  constexpr std::size_t kGemmRows = 6;
  const std::size_t input_dims = embedding.origin_.size();
  double* centered = base::ensure_capacity(centered_, kGemmRows * input_dims);
  for (std::size_t first = 0; first < n_points; first += kGemmRows) {
    const std::size_t n_rows = std::min(kGemmRows, n_points - first);
    for (std::size_t i = 0; i < n_rows; ++i) {
      const double* point = points[first + i];
      std::transform(point, point + input_dims, embedding.origin_.begin(),
                     centered + i * input_dims, std::minus());
      row_pointers[i] = centered + i * input_dims;
    }
    embedding.axes_.gemm(row_pointers, n_rows, embedded + first * kPcaComponents);
  }
  for (std::size_t i = 0; i < n_points; ++i) row_pointers[i] = embedded + i * kPcaComponents;
  return row_pointers;
}

}  // namespace mlx::classic::index
