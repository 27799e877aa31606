// The part of nearest_center.hpp for dense and sparse rows without missing values.
#include "assignment/nearest_center.hpp"

#include <algorithm>
#include <numeric>

#include "assignment/center_distances.hpp"
#include "assignment/center_groups.hpp"
#include "assignment/yinyang_assigner.hpp"
#include "data/data_statistics.hpp"
#include "data/row_reader.hpp"
#include "data/validation.hpp"
#include "distance/sparse_centers.hpp"
#include "simd/search.hpp"
#include "simd/types.hpp"

namespace mlx::classic::assignment {
namespace {

/// Receives the labels of a chunk on the thread that computed them, while the rows are in its
/// cache. A row without a finite distance has the label -1, and the search then throws.
using LabelCallback = std::function<void(const parallel::Chunk&, const std::int32_t* labels)>;

/// Encoding the centers costs as much as comparing a few dozen rows with them. Encoding a
/// low-dimensional row costs as much as comparing it with 4 centers and about 100 more coordinates.
bool is_quantization_faster(const distance::MetricRows& rows, const data::DenseMatrix& centers) {
  const bool has_few_coordinates =
      rows.n_dims() <= simd::kMaxExactSearchDims && centers.rows() <= 4 + 112 / (rows.n_dims() + 2);
  return rows.size() >= 32 && !has_few_coordinates;
}

/// Returns -1 if no distance is finite.
std::int32_t find_nearest_center(const distance::MetricSpace& space, const double* point,
                                 const data::DenseMatrix& centers) {
  double min_distance = base::kInfinity;
  std::int32_t nearest = -1;
  for (std::size_t center = 0; center < centers.rows(); ++center) {
    const double distance = space.compute_reduced_distance(point, centers[center]);
    if (distance < min_distance) {
      min_distance = distance;
      nearest = std::int32_t(center);
    }
  }
  return nearest;
}

void search_brute_force(parallel::Executor& executor, const distance::MetricRows& rows,
                        const data::DenseMatrix& centers, std::int32_t* labels,
                        const LabelCallback& callback) {
  const double row_ns = double(centers.rows()) * (0.3 + 0.15 * double(rows.n_dims()));
  executor.for_each_chunk(
      rows.make_schedule(row_ns, /*max_chunk_size=*/4096), [&](const parallel::Chunk& chunk) {
        const auto search_block = [&](simd::RowPointers points, std::size_t offset,
                                      std::size_t count) {
          std::int32_t* out = labels + chunk.begin + offset;
          if (rows.n_dims() <= simd::kMaxExactSearchDims) {
            simd::get_search_kernels().find_nearest_exact(rows.space().distance_params(), points,
                                                          count, centers[0], centers.rows(), out);
          } else {
            for (std::size_t i = 0; i < count; ++i)
              out[i] = find_nearest_center(rows.space(), points[i], centers);
          }
        };
        data::RowReader().for_each_block(rows, chunk, search_block);
        if (callback) callback(chunk, labels + chunk.begin);
      });
}

void search_quantized(parallel::Executor& executor, const distance::QuantizedMatrix& quantized,
                      const data::DenseMatrix& centers, std::int32_t* labels,
                      const LabelCallback& callback) {
  const auto groups =
      CenterGroups::make_for_single_search(executor, quantized.quantizer(), centers);
  parallel::PerWorker<YinyangAssigner> assigners(executor, {quantized, groups});
  parallel::PerWorker<base::Buffer<float>> scratch(executor);
  const parallel::ChunkSchedule schedule = YinyangAssigner::make_schedule(quantized, groups);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& block) {
    // Each row has one upper bound, and one lower bound per group.
    float* bounds = base::ensure_capacity(scratch[block], block.size() * (1 + groups.n_groups()));
    assigners[block].init_assignments(block, {labels + block.begin, bounds, bounds + block.size()});
    if (callback) callback(block, labels + block.begin);
  });
}

void search_sparse(parallel::Executor& executor, const distance::MetricRows& rows,
                   const data::DenseMatrix& centers, std::int32_t* labels,
                   const LabelCallback& callback) {
  data::check_query_rows(executor, rows);
  const distance::SparseCenters sparse_centers(executor, rows, centers);
  executor.for_each_chunk(sparse_centers.make_schedule(), [&](const parallel::Chunk& chunk) {
    sparse_centers.for_each_row(chunk, [&](std::size_t row, auto& scanner) {
      labels[row] = scanner.find_nearest_center();
    });
    if (callback) callback(chunk, labels + chunk.begin);
  });
}

/// Chooses an engine and runs it. `quantized` is the quantization of `rows`, or null.
std::vector<std::int32_t> dispatch_search(parallel::Executor& executor,
                                          const distance::MetricRows& rows,
                                          const distance::QuantizedMatrix* quantized,
                                          const data::DenseMatrix& centers,
                                          const LabelCallback& callback = {}) {
  std::vector<std::int32_t> labels(rows.size());
  if (rows.is_sparse()) {
    search_sparse(executor, rows, centers, labels.data(), callback);
  } else if (!is_quantization_faster(rows, centers)) {
    search_brute_force(executor, rows, centers, labels.data(), callback);
  } else if (quantized != nullptr) {
    search_quantized(executor, *quantized, centers, labels.data(), callback);
  } else {
    const distance::ScalarQuantizer quantizer(rows.space(), centers,
                                              distance::compute_max_abs(centers));
    search_quantized(executor, distance::QuantizedMatrix(rows, quantizer), centers, labels.data(),
                     callback);
  }
  const bool has_negative_label =
      std::accumulate(labels.begin(), labels.end(), 0, std::bit_or()) < 0;
  if (has_negative_label) data::throw_out_of_range(executor, rows.matrix());
  return labels;
}

}  // namespace

std::vector<std::int32_t> find_nearest_centers(parallel::Executor& executor,
                                               const distance::MetricRows& rows,
                                               const data::DenseMatrix& centers) {
  return dispatch_search(executor, rows, /*quantized=*/nullptr, centers);
}

std::vector<std::int32_t> find_nearest_centers(parallel::Executor& executor,
                                               const distance::QuantizedMatrix& quantized,
                                               const data::DenseMatrix& centers) {
  return dispatch_search(executor, quantized.rows(), &quantized, centers);
}

Assignment compute_assignment(parallel::Executor& executor, const distance::MetricRows& rows,
                              const data::DenseMatrix& centers) {
  Assignment result{{}, base::Buffer<double>(rows.size())};
  CenterDistances distances(executor, rows, centers);
  const auto compute_distances = [&](const parallel::Chunk& chunk, const std::int32_t* labels) {
    // Center 0 is a placeholder for the label -1, for which dispatch_search throws afterward.
    const auto get_label = [&](std::size_t i) { return std::max(labels[i], 0); };
    distances.compute_distances(chunk, /*selection=*/chunk, get_label,
                                &result.reduced_distances[chunk.begin]);
  };
  result.labels =
      dispatch_search(executor, rows, /*quantized=*/nullptr, centers, compute_distances);
  return result;
}

}  // namespace mlx::classic::assignment
