#include "assignment/cluster_sums.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/sparse_row.hpp"
#include "simd/types.hpp"

namespace mlx::classic::assignment {
namespace {

/// The value of 1 in each limb, from the most significant limb down to the lowest bit that the
/// product of a weight and a coordinate can have.
std::vector<double> compute_limb_scales(const distance::MetricRows& rows,
                                        const data::SampleWeights& weights,
                                        const data::DataStatistics& statistics) {
  // If all coordinates are 0, only the weights are summed, with a weight unit of 1.
  if (statistics.max_abs == 0)
    return compute_limb_scales(rows, weights,
                               {/*max_abs=*/1, /*min_nonzero_abs=*/1, /*mean_variance=*/0});
  const bool has_float32_terms = rows.matrix().dtype() == DType::float32 &&
                                 !rows.space().has_transform() && !weights.has_values();
  // The exponent of the smallest subnormal float64.
  constexpr int kMinExponent = -1074;
  // The significand has 23 fraction bits in float32, and 52 in float64.
  const int lowest_bit = std::max(
      kMinExponent, std::ilogb(statistics.min_nonzero_abs) + std::ilogb(weights.min_positive()) +
                        std::ilogb(weights.scale()) - (has_float32_terms ? 23 : 52));
  // A limb must be exact in a double, and its sum over all rows must fit in 64 bits.
  const int limb_bits = std::min(50, 61 - std::ilogb(double(rows.size())));
  std::vector<double> scales;
  // 2^exponent is more than twice max_abs, which leaves one bit for the sign.
  int exponent = std::ilogb(statistics.max_abs) + 2;
  do {
    exponent = std::max(exponent - limb_bits, kMinExponent);
    scales.push_back(std::ldexp(1.0, exponent));
  } while (exponent > lowest_bit);
  return scales;
}

}  // namespace

ClusterSums::ClusterSums(parallel::Executor& executor, const distance::MetricRows& rows,
                         const data::SampleWeights& weights, const data::DataStatistics& statistics,
                         std::size_t n_clusters)
    : rows_(rows),
      weights_(weights),
      n_clusters_(n_clusters),
      weight_unit_(statistics.max_abs > 0 ? std::ldexp(1.0, std::ilogb(statistics.max_abs)) : 1),
      limb_scales_(compute_limb_scales(rows, weights, statistics)),
      stride_(limb_scales_.size() * (rows.n_dims() + 1)),
      partial_sums_(executor) {
  // A double near 1.5 * 2^52 * scale has an ULP of `scale`.
  for (const double scale : limb_scales_) rounding_offsets_.push_back(0x1.8p52 * scale);
}

void ClusterSums::apply_reassignments(const parallel::Chunk& chunk,
                                      Span<Reassignment> reassignments) {
  PartialSums& partial = partial_sums_[chunk];
  if (partial.limbs.empty()) {
    partial.limbs.assign((n_clusters_ + 1) * stride_, 0);
    partial.is_changed.assign(n_clusters_ + 1, 0);
  }
  partial.row_indices.resize(reassignments.size());
  partial.transfers.resize(reassignments.size());
  std::size_t row_count = 0;
  for (const Reassignment& reassignment : reassignments) {
    const double weight = weights_.scaled(reassignment.row);
    if (weight == 0) continue;
    const std::size_t source = reassignment.old_label + 1, target = reassignment.new_label + 1;
    partial.is_changed[source] = partial.is_changed[target] = 1;
    partial.row_indices[row_count] = reassignment.row;
    partial.transfers[row_count++] = {&partial.limbs[source * stride_],
                                      &partial.limbs[target * stride_], weight};
  }
  if (rows_.is_sparse()) return transfer_sparse_rows(partial, row_count);
  const simd::FixedPointFormat format{rounding_offsets_.data(), rounding_offsets_.size(),
                                      rows_.n_dims(), weight_unit_};
  const auto transfer_block = [&](simd::RowPointers points, std::size_t offset, std::size_t count) {
    simd::get_cluster_sum_kernels().transfer_rows(format, points, &partial.transfers[offset],
                                                  count);
  };
  partial.reader.for_each_block(rows_, {partial.row_indices.data(), row_count}, transfer_block);
}

/// Splits each row's stored values into limbs with the dense kernel, then scatters the limbs.
void ClusterSums::transfer_sparse_rows(PartialSums& partial, std::size_t row_count) const {
  data::SparseRow row;
  std::vector<std::uint64_t> row_limbs;
  const std::size_t n_dims = rows_.n_dims(), n_limbs = rounding_offsets_.size();
  for (std::size_t i = 0; i < row_count; ++i) {
    row.read(rows_, partial.row_indices[i]);
    const std::size_t nnz = row.size(), row_stride = n_limbs * (nnz + 1);
    // The first half receives the row's limbs. The second half absorbs the kernel's subtraction.
    row_limbs.assign(2 * row_stride, 0);
    const simd::RowTransfer& transfer = partial.transfers[i];
    const simd::RowTransfer into_row_limbs{&row_limbs[row_stride], row_limbs.data(),
                                           transfer.weight};
    const double* values = row.values();
    simd::get_cluster_sum_kernels().transfer_rows(
        {rounding_offsets_.data(), n_limbs, nnz, weight_unit_}, &values, &into_row_limbs,
        /*n_rows=*/1);
    for (std::size_t limb = 0; limb < n_limbs; ++limb) {
      // Entry `nnz` is the weight.
      for (std::size_t entry = 0; entry <= nnz; ++entry) {
        const std::size_t offset =
            limb * (n_dims + 1) + (entry < nnz ? row.columns()[entry] : n_dims);
        transfer.source[offset] -= row_limbs[limb * (nnz + 1) + entry];
        transfer.target[offset] += row_limbs[limb * (nnz + 1) + entry];
      }
    }
  }
}

void ClusterSums::accumulate_all(parallel::Executor& executor,
                                 const std::vector<std::int32_t>& labels) {
  executor.for_each_chunk(rows_.make_schedule(/*work_ns=*/5, /*max_chunk_size=*/256),
                          [&](const parallel::Chunk& chunk) {
                            std::vector<Reassignment> reassignments(chunk.size());
                            for (std::size_t row = chunk.begin; row < chunk.end; ++row)
                              reassignments[row - chunk.begin] = {row, /*old_label=*/-1,
                                                                  labels[row]};
                            apply_reassignments(chunk, reassignments);
                          });
}

std::vector<std::int32_t> ClusterSums::pop_changed_clusters() {
  std::vector<std::int32_t> clusters;
  for (std::size_t cluster = 0; cluster < n_clusters_; ++cluster) {
    int is_changed = 0;
    partial_sums_.for_each([&](PartialSums& partial) {
      is_changed |= std::exchange(partial.is_changed[cluster + 1], 0);
    });
    if (is_changed != 0) clusters.push_back(std::int32_t(cluster));
  }
  return clusters;
}

std::vector<std::int32_t> ClusterSums::find_empty_clusters() {
  std::vector<std::int32_t> clusters;
  for (std::int32_t cluster = 0; cluster < std::int32_t(n_clusters_); ++cluster) {
    if (compute_weight(cluster) == 0) clusters.push_back(cluster);
  }
  return clusters;
}

double ClusterSums::merge_partial_sums(std::int32_t cluster, double* mean) {
  thread_local std::vector<const std::uint64_t*> limb_pointers;
  limb_pointers.clear();
  partial_sums_.for_each([&](const PartialSums& partial) {
    limb_pointers.push_back(&partial.limbs[(cluster + 1) * stride_]);
  });
  const simd::FixedPointSum sum{limb_pointers.data(), limb_pointers.size(), limb_scales_.data(),
                                limb_scales_.size(),  rows_.n_dims(),       weight_unit_};
  return simd::get_cluster_sum_kernels().compute_mean(sum, mean) / weights_.scale();
}

}  // namespace mlx::classic::assignment
