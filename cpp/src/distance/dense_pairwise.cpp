#include <algorithm>
#include <cmath>
#include <limits>

#include "base/buffer.hpp"
#include "base/checks.hpp"
#include "data/row_reader.hpp"
#include "distance/pairwise_fill.hpp"
#include "linalg/panels.hpp"
#include "simd/distance.hpp"
#include "simd/row_ops.hpp"
#include "simd/types.hpp"

namespace mlx::classic::distance {
namespace {

/// Computes a distance matrix with the blocking of a GEMM. `y` is packed into panels one *batch* at
/// a time. A task compares one *block* of rows of `x` with a range of the batch, one cache-sized
/// *tile* at a time.
class BlockedDistanceMatrix {
 public:
  BlockedDistanceMatrix(parallel::Executor& executor, const MetricRows& x, const MetricRows& y,
                        FilledEntries entries, MatrixBuilder& result)
      : executor_(executor),
        x_(x),
        y_(y),
        entries_(entries),
        result_(result),
        workspaces_(executor) {}

  void fill_result() {
    const std::size_t batch_size = base::round_up(
        std::min<std::size_t>(base::ceil_div(kBatchElements, x_.n_dims()), 65536), tile_cols_);
    for (std::size_t first = 0; first < y_.size(); first += batch_size)
      fill_batch(data::IndexView::range(first, std::min(batch_size, y_.size() - first)));
  }

 private:
  /// The approximate numbers of coordinates of `y` in a batch and in a tile.
  static constexpr std::size_t kBatchElements = 1 << 20, kTileElements = 1 << 14;

  struct Workspace {
    data::RowReader x_reader, y_reader;
    base::Buffer<double> tile;
  };

  /// The distances from row `row` of `x` to `size` consecutive rows of `y`.
  struct RowSegment {
    const double* x_point;
    std::size_t row, first_col, size;
    double* values;
  };

  linalg::Float64Panels pack_batch(data::IndexView batch) {
    linalg::Float64Panels panels(batch.size(), y_.n_dims());
    const parallel::ChunkSchedule schedule(batch.size(), /*iteration_ns=*/2 * y_.space().read_ns(),
                                           /*max_grain=*/256);
    executor_.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      workspaces_[chunk].y_reader.for_each_block(
          y_, batch.slice(chunk.begin, chunk.size()),
          [&](simd::RowPointers points, std::size_t offset, std::size_t n_points) {
            for (std::size_t i = 0; i < n_points; ++i)
              panels.set_point(chunk.begin + offset + i, points[i]);
          });
    });
    return panels;
  }

  void fill_batch(data::IndexView batch) {
    const linalg::Float64Panels panels = pack_batch(batch);
    const double tile_ns = double(std::min(block_rows_, x_.size()) * tile_cols_) * pair_ns_;
    // A task has enough tiles to take about 2 ms.
    const std::size_t task_cols = tile_cols_ * static_cast<std::size_t>(1 + 2e6 / tile_ns);
    const std::size_t tasks_per_block = base::ceil_div(batch.size(), task_cols);
    const std::size_t n_tasks = base::ceil_div(x_.size(), block_rows_) * tasks_per_block;
    const double task_ns = tile_ns * double(std::min(task_cols, batch.size())) / double(tile_cols_);
    executor_.for_each_chunk(parallel::ChunkSchedule(n_tasks, task_ns, /*max_grain=*/16),
                             [&](const parallel::Chunk& chunk) {
                               for (std::size_t task = chunk.begin; task < chunk.end; ++task) {
                                 const std::size_t first_row = task / tasks_per_block * block_rows_;
                                 const std::size_t begin = task % tasks_per_block * task_cols;
                                 const auto block = data::IndexView::range(
                                     first_row, std::min(block_rows_, x_.size() - first_row));
                                 fill_block(workspaces_[chunk], block, panels, batch[0], begin,
                                            std::min(batch.size(), begin + task_cols));
                               }
                             });
  }

  /// Writes the distances from the rows `block` of `x` to the points [begin, end) of `panels`.
  /// Point 0 of `panels` is row `batch_offset` of `y`.
  void fill_block(Workspace& workspace, data::IndexView block, const linalg::Float64Panels& panels,
                  std::size_t batch_offset, std::size_t begin, std::size_t end) {
    // Skips the columns left of the diagonal, in whole panels.
    if (entries_ == FilledEntries::upper_triangle && block[0] > batch_offset + begin)
      begin = (block[0] - batch_offset) / simd::kMaxLanes * simd::kMaxLanes;
    if (begin >= end) return;
    const simd::DistanceMatrixKernel kernel =
        uses_estimates_ ? simd::get_distance_kernels().estimate_distance_matrix
                        : simd::get_distance_kernels().compute_distance_matrix;
    const simd::RowPointers x_points = workspace.x_reader.read(x_, block);
    double* tile = base::ensure_capacity(workspace.tile, block_rows_ * tile_cols_);
    for (; begin < end; begin += tile_cols_) {
      const std::size_t n_cols = std::min(tile_cols_, end - begin);
      const std::size_t stride = base::round_up(n_cols, panels.n_lanes());
      const auto get_segment = [&](std::size_t i) {
        return RowSegment{x_points[i], block[i], batch_offset + begin, n_cols, tile + i * stride};
      };
      kernel(x_.space().distance_params(), x_points, block.size(), panels.panel_data(begin), n_cols,
             tile, stride);
      // Overwrite the padding, where a zero would fail the range check.
      for (std::size_t i = 0; i < block.size(); ++i)
        std::fill(tile + i * stride + n_cols, tile + (i + 1) * stride, 1.0);
      if (are_all_in_range(tile, block.size() * stride)) {
        x_.space().reduced_to_distance(tile, block.size() * stride);
      } else {
        for (std::size_t i = 0; i < block.size(); ++i)
          convert_with_rescaling(workspace, get_segment(i));
      }
      for (std::size_t i = 0; i < block.size(); ++i) {
        if (uses_estimates_) refine_estimates(workspace, get_segment(i));
        result_.set_values(block[i], batch_offset + begin, tile + i * stride, n_cols);
      }
    }
  }

  const double* read_y_point(Workspace& workspace, std::size_t row) const {
    return *workspace.y_reader.read(y_, data::IndexView::range(row, 1));
  }

  /// Recomputes the few estimates that might round to another float32 than the canonical distance.
  void refine_estimates(Workspace& workspace, RowSegment segment) const {
    // Covers the error of estimate_distance_matrix, (n_dims + 2) * 2^-52, with a margin.
    const double relative_error = double(x_.n_dims() + 8) * 0x1p-52;
    const auto is_rounding_certain = [&](double value) {
      return float(value * (1 - relative_error)) == float(value * (1 + relative_error));
    };
    int n_uncertain = 0;  // No early exit, so that the loop vectorizes.
    for (std::size_t j = 0; j < segment.size; ++j)
      n_uncertain += is_rounding_certain(segment.values[j]) ? 0 : 1;
    for (std::size_t j = 0; n_uncertain > 0 && j < segment.size; ++j) {
      if (is_rounding_certain(segment.values[j])) continue;
      segment.values[j] = x_.space().reduced_to_distance(x_.space().compute_reduced_distance(
          segment.x_point, read_y_point(workspace, segment.first_col + j)));
    }
  }

  /// Whether `reduced` has not underflowed, and its distance is finite in the result's dtype.
  bool is_in_range(double reduced) const {
    return reduced >= min_reduced_ && reduced <= max_reduced_;
  }

  bool are_all_in_range(const double* values, std::size_t count) const {
    double any_outside = 0;  // A double and no early exit, so that the loop vectorizes.
    for (std::size_t j = 0; j < count; ++j) any_outside = is_in_range(values[j]) ? any_outside : 1;
    return any_outside == 0;
  }

  /// Converts reduced distances to distances, and recomputes those that are out of range.
  void convert_with_rescaling(Workspace& workspace, RowSegment segment) const {
    const MetricSpace& space = x_.space();
    double* const end = segment.values + segment.size;
    if (are_all_in_range(segment.values, segment.size))
      return space.reduced_to_distance(segment.values, segment.size);
    for (double* value = segment.values; value != end; ++value) {
      double* const run_begin = value;
      value =
          std::find_if_not(run_begin, end, [&](double reduced) { return is_in_range(reduced); });
      space.reduced_to_distance(run_begin, value - run_begin);
      if (value == end) return;
      const std::size_t col = segment.first_col + (value - segment.values);
      *value = space.compute_rescaled_distance(segment.x_point, read_y_point(workspace, col));
      base::check_argument(*value <= max_distance_, "the distance between rows ", segment.row,
                           " and ", col, " is too large for ", is_float32_ ? "float32" : "float64",
                           "; rescale the input");
    }
  }

  parallel::Executor& executor_;
  MetricRows x_, y_;
  FilledEntries entries_;
  MatrixBuilder& result_;
  parallel::PerWorker<Workspace> workspaces_;

  const std::size_t tile_cols_ = base::round_up(
      std::min<std::size_t>(base::ceil_div(kTileElements, x_.n_dims()), 128), simd::kMaxLanes);
  const double pair_ns_ = x_.space().estimate_pair_ns();
  /// The rows of `x` in a block: 48, unless a tile would then take over 20 ms and delay
  /// cancellation.
  const std::size_t block_rows_ =
      static_cast<std::size_t>(std::clamp(2e7 / (double(tile_cols_) * pair_ns_), 1.0, 48.0));
  const bool is_float32_ = result_.dtype() == DType::float32;
  /// Below 16 dimensions, refine_estimates costs more than the estimates save.
  const bool uses_estimates_ = is_float32_ &&
                               x_.space().distance_params().norm == simd::Norm::squared_l2 &&
                               x_.n_dims() >= 16;
  const double max_distance_ =
      is_float32_ ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  const double max_reduced_ = std::min(max_distance_, x_.space().norm_to_reduced(max_distance_));
  /// Only sums of squares or powers underflow. For other norms, norm_to_reduced is the identity.
  const double min_reduced_ =
      x_.space().norm_to_reduced(0.5) == 0.5 ? 0 : MetricSpace::kMinReducedDistance;
};

}  // namespace

FilledEntries fill_dense_distances(parallel::Executor& executor, const MetricRows& x,
                                   const MetricRows& y, bool is_symmetric, MatrixBuilder& result) {
  // Copying a distance across the diagonal costs as much as a few dozen Euclidean coordinates.
  constexpr double kCopyNs = 2.2;
  const FilledEntries entries = is_symmetric && x.space().estimate_pair_ns() > kCopyNs
                                    ? FilledEntries::upper_triangle
                                    : FilledEntries::all;
  BlockedDistanceMatrix(executor, x, y, entries, result).fill_result();
  return entries;
}

}  // namespace mlx::classic::distance
