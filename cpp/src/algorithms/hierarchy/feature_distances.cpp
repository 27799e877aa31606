#include "algorithms/hierarchy/feature_distances.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "data/dense_matrix.hpp"
#include "data/row_reader.hpp"
#include "data/validation.hpp"
#include "distance/metric_properties.hpp"
#include "distance/metric_space.hpp"
#include "parallel/reduce.hpp"
#include "simd/distance.hpp"
#include "simd/linalg.hpp"
#include "simd/row_ops.hpp"
#include "simd/types.hpp"

namespace mlx::classic::hierarchy {
namespace {

/// With more features, a transposed copy costs little relative to the distances, and enables the
/// faster distance matrix kernel.
constexpr std::size_t kMaxFeatures = 64;
constexpr std::size_t kBlockSamples = 128;

enum class BlockReduction : std::uint8_t { sum, max };

/// Element-wise sums or maxima over blocks of samples, as an accumulator for parallel_reduce.
struct BlockAccumulator {
  std::size_t size() const { return values.size(); }
  void merge(const BlockAccumulator& other, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      values[i] = reduction == BlockReduction::max ? std::max(values[i], other.values[i])
                                                   : values[i] + other.values[i];
    }
  }

  BlockReduction reduction;
  std::vector<double> values;
};

/// Divides each of the first `n_samples` columns of `block` by its standard deviation, and shifts
/// it by its first element. A column whose variance is out of the range of float64 becomes NaN.
void standardize_samples(data::DenseMatrix& block, std::size_t n_samples) {
  const std::size_t d = block.rows();
  const auto for_each_value = [&](const auto& visit) {
    for (std::size_t j = 0; j < d; ++j) {
      double* values = block[j];
      for (std::size_t i = 0; i < n_samples; ++i) visit(i, values[i]);
    }
  };
  double origins[kBlockSamples], means[kBlockSamples] = {};
  double abs_sums[kBlockSamples] = {}, scales[kBlockSamples] = {};
  const double mean_factor = 1 / double(d), variance_factor = 1 / double(d - 1);
  std::copy_n(block[0], n_samples, origins);
  for_each_value([&](std::size_t i, double& value) {
    value -= origins[i];
    means[i] += mean_factor * value;
  });
  // `scales` holds the variances, then the standard deviations, and then their reciprocals.
  for_each_value([&](std::size_t i, double value) {
    scales[i] += variance_factor * (value - means[i]) * (value - means[i]);
    abs_sums[i] += std::abs(value);
  });
  simd::get_row_kernels().apply_sqrt(scales, n_samples);
  for (std::size_t i = 0; i < n_samples; ++i) {
    const bool is_in_range = scales[i] >= data::kMinSpread && scales[i] < base::kInfinity;
    scales[i] = abs_sums[i] == 0 ? 0 : is_in_range ? 1 / scales[i] : std::nan("");
  }
  for_each_value([&](std::size_t i, double& value) { value *= scales[i]; });
}

/// Streams `x` as transposed blocks of samples: row j of a block holds feature j, after the
/// metric's transform.
class FeatureDistanceComputer {
 public:
  FeatureDistanceComputer(parallel::Executor& executor, MatrixView x, Metric metric)
      : executor_(executor), x_(x), metric_(metric) {}

  /// Makes the later blocks hold features of unit norm, which are also centered for the correlation
  /// metric. Returns false if a norm is 0 or out of range.
  bool try_normalize_features() {
    const std::size_t d = x_.cols();
    if (metric_ == Metric::correlation) {
      // The first sample is subtracted first, so that a large offset cancels exactly.
      for (std::size_t j = 0; j < d; ++j) origin_.push_back(x_(0, j));
      means_ = reduce_blocks(d, BlockReduction::sum, [&](const simd::RowSlice& block, double* out) {
        for (std::size_t j = 0; j < d; ++j)
          out[j] = std::reduce(block.rows[j], block.rows[j] + block.n_cols) / double(x_.rows());
      });
    }
    // A squared norm is computed as a distance from zero, since the rounding of the dot product
    // kernel depends on the instruction set.
    const std::vector<double> zeros(kBlockSamples);
    const std::vector<const double*> zero_rows(d, zeros.data());
    scales_ = reduce_blocks(d, BlockReduction::sum, [&](const simd::RowSlice& block, double* out) {
      simd::get_distance_kernels().compute_distances(
          {simd::Norm::squared_l2, /*p=*/2, block.n_cols}, block.rows, zero_rows.data(), d, out);
    });
    if (!std::all_of(scales_.begin(), scales_.end(), distance::MetricSpace::is_power_in_range))
      return false;
    for (double& scale : scales_) scale = 1 / std::sqrt(scale);
    return true;
  }

  /// Returns the condensed reduced distances, for a metric that is a norm of the differences.
  std::vector<double> compute_reduced_distances(const simd::DistanceParams& params) {
    const std::size_t d = x_.cols();
    const BlockReduction reduction =
        params.norm == simd::Norm::linf ? BlockReduction::max : BlockReduction::sum;
    return reduce_blocks(n_pairs(), reduction, [&](const simd::RowSlice& block, double* out) {
      const double* repeated_feature[kMaxFeatures];
      for (std::size_t j = 0; j + 1 < d; ++j) {
        const std::size_t n_later = d - j - 1;
        std::fill_n(repeated_feature, n_later, block.rows[j]);
        simd::get_distance_kernels().compute_distances({params.norm, params.p, block.n_cols},
                                                       repeated_feature, block.rows + j + 1,
                                                       n_later, out);
        out += n_later;
      }
    });
  }

  /// Returns the condensed distances, for a ratio metric.
  std::vector<double> compute_ratio_distances(const simd::DistanceParams& params) {
    const simd::DistanceKernels& kernels = simd::get_distance_kernels();
    const auto compute_block_sums = [&](const simd::RowSlice& block, double* out) {
      for (std::size_t j = 0; j < x_.cols(); ++j) {
        for (std::size_t k = j + 1; k < x_.cols(); ++k, out += simd::kMaxRatioSums) {
          kernels.compute_ratio_sums({params.norm, params.p, block.n_cols}, block.rows[j],
                                     block.rows[k], out);
        }
      }
    };
    const std::vector<double> sums =
        reduce_blocks(n_pairs() * simd::kMaxRatioSums, BlockReduction::sum, compute_block_sums);
    std::vector<double> distances(n_pairs());
    for (std::size_t i = 0; i < distances.size(); ++i)
      distances[i] = kernels.combine_ratio_sums(params, &sums[i * simd::kMaxRatioSums]);
    return distances;
  }

 private:
  std::size_t n_pairs() const { return x_.cols() * (x_.cols() - 1) / 2; }

  /// Reduces over all blocks the `n_outputs` values that process_block(block, out) writes.
  template <class ProcessBlock>
  std::vector<double> reduce_blocks(std::size_t n_outputs, BlockReduction reduction,
                                    const ProcessBlock& process_block) {
    const BlockAccumulator zero{reduction, std::vector<double>(n_outputs)};
    const auto add_chunk = [&](const parallel::Chunk& chunk, BlockAccumulator& accumulator) {
      data::RowReader reader;
      data::DenseMatrix block =
          data::DenseMatrix::make_uninitialized(x_.cols(), kBlockSamples + simd::kMaxLanes);
      const base::Buffer<const double*> features = block.get_row_pointers();
      BlockAccumulator block_result = zero;
      for (std::size_t begin = chunk.begin; begin < chunk.end; begin += kBlockSamples) {
        const std::size_t n_samples = std::min(kBlockSamples, chunk.end - begin);
        read_transposed(reader, data::IndexView::range(begin, n_samples), block);
        process_block({features.data(), x_.cols(), /*first_col=*/0, n_samples},
                      block_result.values.data());
        accumulator.merge(block_result, 0, n_outputs);
        if ((begin - chunk.begin) % (64 * kBlockSamples) == 0) executor_.check_cancellation(chunk);
      }
    };
    const parallel::ChunkSchedule schedule = parallel::make_reduction_schedule(
        x_.rows(), /*row_ns=*/3 + 0.1 * double(n_outputs), /*min_grain=*/4 * kBlockSamples);
    return parallel::parallel_reduce(executor_, schedule, zero, add_chunk).values;
  }

  void read_transposed(data::RowReader& reader, data::IndexView samples,
                       data::DenseMatrix& block) const {
    const std::size_t n = samples.size();
    simd::get_matrix_kernels<double>().transpose_rows(reader.read_block(x_, samples, origin_),
                                                      block[0], block.cols());
    if (metric_ == Metric::seuclidean) standardize_samples(block, n);
    if (distance::is_boolean_metric(metric_)) {
      for (std::size_t j = 0; j < x_.cols(); ++j) {
        std::transform(block[j], block[j] + n, block[j],
                       [](double value) { return value != 0 ? 1.0 : 0.0; });
      }
    }
    if (means_.empty() && scales_.empty()) return;
    for (std::size_t j = 0; j < x_.cols(); ++j) {
      const double mean = means_.empty() ? 0 : means_[j], scale = scales_.empty() ? 1 : scales_[j];
      std::transform(block[j], block[j] + n, block[j],
                     [=](double value) { return (value - mean) * scale; });
    }
  }

  parallel::Executor& executor_;
  MatrixView x_;
  Metric metric_;
  /// Feature j is read as (value - origin_[j] - means_[j]) * scales_[j]. Each is empty if unused.
  std::vector<double> origin_, means_, scales_;
};

}  // namespace

std::optional<std::vector<double>> try_compute_feature_distances(parallel::Executor& executor,
                                                                 MatrixView x,
                                                                 const Distance& distance) {
  using distance::MetricSpace;
  const Metric metric = distance.metric;
  const bool is_supported = metric != Metric::mahalanobis && metric != Metric::haversine &&
                            metric != Metric::great_circle && metric != Metric::precomputed &&
                            distance.columns.weights.empty();
  if (!is_supported || x.cols() < 2 || x.cols() > kMaxFeatures) return std::nullopt;
  // Each feature is a point with x.rows() coordinates. After standardize_samples, seuclidean is the
  // Euclidean metric.
  const MetricSpace space(executor, metric == Metric::seuclidean ? Distance() : distance,
                          MatrixView(nullptr, x.dtype(), /*rows=*/0, x.rows(), /*stride=*/0));
  const simd::DistanceParams& params = space.distance_params();
  if (params.norm == simd::Norm::lp) return std::nullopt;
  // Only these two norms are certain to propagate a non-finite value to the result.
  if (params.norm != simd::Norm::squared_l2 && params.norm != simd::Norm::l1)
    data::check_finite(executor, x);
  space.check_domain(executor, x);

  FeatureDistanceComputer computer(executor, x, metric);
  if (space.normalizes_rows() && !computer.try_normalize_features()) return std::nullopt;
  std::vector<double> distances = space.is_ratio_metric()
                                      ? computer.compute_ratio_distances(params)
                                      : computer.compute_reduced_distances(params);
  space.reduced_to_distance(distances.data(), distances.size());

  const MatrixView distance_row(distances.data(), 1, distances.size());
  // An undefined distance is simd::kMaxDistance, so half of that value detects it.
  const double max_distance =
      distance::has_undefined_distances(metric) ? simd::kMaxDistance / 2 : data::kMaxAbsValue;
  const bool is_too_large = !data::is_bounded_row(distance_row, /*row=*/0, max_distance);
  const bool may_have_underflowed = data::is_bounded_row(distance_row, /*row=*/0, data::kMinSpread);
  if (is_too_large || may_have_underflowed) return std::nullopt;
  return distances;
}

}  // namespace mlx::classic::hierarchy
