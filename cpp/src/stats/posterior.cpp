#include "stats/posterior.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/buffer.hpp"
#include "base/checks.hpp"
#include "data/row_source.hpp"
#include "simd/types.hpp"

namespace mlx::classic::stats {
namespace {

using simd::kRowTileSize;

/// Calls visit(tile, scores, best_classes) on every tile of `x`, in parallel. `visit` may modify
/// the scores, which are followed by scratch memory of the same size.
template <class Visit>
void for_each_scored_tile(parallel::Executor& executor, MatrixView x,
                          const JointLogLikelihoodScorer& scorer, const Visit& visit) {
  const data::RowSource rows(x);
  parallel::ChunkSchedule schedule =
      rows.make_schedule(scorer.row_ns + 2 * double(scorer.n_classes));
  schedule.grain = base::round_up(schedule.grain, kRowTileSize);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    base::Buffer<double> score_buffer(2 * scorer.n_classes * kRowTileSize);
    const simd::ScoreTile scores{score_buffer.data(), scorer.n_classes};
    data::for_each_row_tile(executor, rows, chunk, [&](data::RowTile& tile) {
      std::uint64_t best_classes[kRowTileSize];
      scorer.score_tile(tile, scores);
      if (!simd::get_probability_kernels().find_best_classes(scores, best_classes))
        throw_log_likelihood_overflow();
      visit(tile, scores, best_classes);
    });
  });
}

/// Writes `scores` in row-major order, such that the argmax of each row is its best class.
template <class T>
void write_score_rows(const simd::ScoreTile& scores, const std::uint64_t* best_classes,
                      std::size_t row_count, T* out) {
  for (std::size_t row = 0; row < row_count; ++row, out += scores.n_classes) {
    const std::uint64_t best_class = best_classes[row];
    const auto best_score = static_cast<T>(scores.data[best_class * kRowTileSize + row]);
    std::size_t tie_count = 0;
    for (std::size_t c = 0; c < scores.n_classes; ++c) {
      out[c] = static_cast<T>(scores.data[c * kRowTileSize + row]);
      tie_count += out[c] == best_score ? 1 : 0;
    }
    if (tie_count > 1 && std::find(out, out + best_class, best_score) != out + best_class)
      out[best_class] = std::nextafter(best_score, std::numeric_limits<T>::infinity());
  }
}

void subtract_row_offsets(const simd::ScoreTile& scores, const double* offsets) {
  for (std::size_t c = 0; c < scores.n_classes; ++c) {
    for (std::size_t row = 0; row < kRowTileSize; ++row)
      scores.data[c * kRowTileSize + row] -= offsets[row];
  }
}

/// Subtracts each row's log-sum-exp from its scores. The best score is subtracted separately,
/// because a score such as -1e20 would absorb the remainder, which is at most log(n_classes).
void apply_log_softmax(const simd::ScoreTile& scores, const std::uint64_t* best_classes,
                       DType dtype) {
  double offsets[kRowTileSize];
  for (std::size_t row = 0; row < kRowTileSize; ++row)
    offsets[row] = scores.data[best_classes[row] * kRowTileSize + row];
  subtract_row_offsets(scores, offsets);

  const std::size_t size = scores.n_classes * kRowTileSize;
  const simd::ScoreTile scratch{scores.data + size, scores.n_classes};
  std::copy_n(scores.data, size, scratch.data);
  simd::get_probability_kernels().apply_softmax(scratch, /*weights=*/nullptr, offsets);
  // A probability that rounds to 1 in float32 must have the logarithm 0.
  for (double& offset : offsets) offset = dtype == DType::float32 && offset < 0x1p-24 ? 0 : offset;
  subtract_row_offsets(scores, offsets);
}

}  // namespace

void init_scores(const simd::ScoreTile& scores, const double* class_constants) {
  for (std::size_t c = 0; c < scores.n_classes; ++c)
    std::fill_n(scores.data + c * kRowTileSize, kRowTileSize, class_constants[c]);
}

std::vector<std::int32_t> predict_most_probable(parallel::Executor& executor, MatrixView x,
                                                const JointLogLikelihoodScorer& scorer) {
  std::vector<std::int32_t> labels = base::make_large_vector<std::int32_t>(x.rows());
  const auto write_tile = [&](const data::RowTile& tile, const simd::ScoreTile&,
                              const std::uint64_t* best_classes) {
    std::copy_n(best_classes, tile.n_rows, &labels[tile.first_row]);
  };
  for_each_scored_tile(executor, x, scorer, write_tile);
  return labels;
}

Matrix compute_posterior_matrix(parallel::Executor& executor, MatrixView x,
                                const JointLogLikelihoodScorer& scorer, PosteriorOutput output) {
  MatrixBuilder result(x.dtype(), x.rows(), scorer.n_classes);
  const auto write_tile = [&](const data::RowTile& tile, const simd::ScoreTile& scores,
                              const std::uint64_t* best_classes) {
    double log_sums[kRowTileSize];
    if (output == PosteriorOutput::probability)
      simd::get_probability_kernels().apply_softmax(scores, /*weights=*/nullptr, log_sums);
    if (output == PosteriorOutput::log_probability)
      apply_log_softmax(scores, best_classes, x.dtype());
    const std::size_t offset = tile.first_row * scorer.n_classes;
    if (x.dtype() == DType::float32) {
      write_score_rows(scores, best_classes, tile.n_rows, result.mutable_data<float>() + offset);
    } else {
      write_score_rows(scores, best_classes, tile.n_rows, result.mutable_data<double>() + offset);
    }
  };
  for_each_scored_tile(executor, x, scorer, write_tile);
  return result;
}

std::vector<double> compute_log_likelihoods(parallel::Executor& executor, MatrixView x,
                                            const JointLogLikelihoodScorer& scorer) {
  std::vector<double> log_likelihoods = base::make_large_vector<double>(x.rows());
  const auto write_tile = [&](const data::RowTile& tile, const simd::ScoreTile& scores,
                              const std::uint64_t*) {
    double log_sums[kRowTileSize];
    simd::get_probability_kernels().apply_softmax(scores, /*weights=*/nullptr, log_sums);
    std::copy_n(log_sums, tile.n_rows, &log_likelihoods[tile.first_row]);
  };
  for_each_scored_tile(executor, x, scorer, write_tile);
  return log_likelihoods;
}

void throw_log_likelihood_overflow() {
  base::throw_error(
      "the log-likelihood of a row of X is not finite in float64: either the row is too far from "
      "the model, so rescale X, or no class has a positive prior");
}

}  // namespace mlx::classic::stats
