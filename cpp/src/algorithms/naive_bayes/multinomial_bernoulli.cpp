// The multinomial and Bernoulli densities. In both, the log-likelihood of class c is
//
//   sum over transforms t and features j of t(x[j]) * log_probabilities[c][t][j].
//
// The multinomial density has one transform, the identity. The Bernoulli density has two, the
// indicators of x > threshold and x <= threshold. Every transform maps a missing value to 0.
#include "algorithms/naive_bayes/counts.hpp"
#include "algorithms/naive_bayes/densities.hpp"
#include "algorithms/naive_bayes/sparse_counts.hpp"
#include "simd/probability.hpp"
#include "simd/statistics.hpp"
#include "simd/types.hpp"

namespace mlx::classic::naive_bayes {
namespace {

using simd::CountTransform;

std::vector<CountTransform> make_multinomial_transforms() {
  return {{CountTransform::Type::value, /*lower=*/0, /*upper=*/0}};
}

std::vector<CountTransform> make_bernoulli_transforms(double threshold) {
  return {{CountTransform::Type::interval, threshold, base::kInfinity},
          {CountTransform::Type::interval, -base::kInfinity, threshold}};
}

/// Adds `batch` to statistics.counts, of shape (n_classes, n_transforms, group.size).
void accumulate_counts(const TrainingBatch& batch, const FeatureGroup& group,
                       const std::vector<CountTransform>& transforms, CountStatistics& statistics) {
  const std::size_t row_count = batch.n_classes * transforms.size();
  statistics.counts.resize(row_count * group.size);
  statistics.log_probabilities.resize(statistics.counts.size());
  if (batch.rows.is_sparse()) return accumulate_sparse_counts(batch, transforms, statistics);

  const std::size_t class_stride = transforms.size() * group.padded_size;
  const auto add_tile = [&](const data::RowTile& tile, const std::int32_t* labels,
                            const double* weights, parallel::SumAccumulator& sums) {
    for (const FeatureRun& run : group.runs) {
      batch.layout.validate_tile(tile, run);
      for (std::size_t t = 0; t < transforms.size(); ++t) {
        simd::get_statistics_kernels().add_class_counts(
            tile.view_rows(run.first_column, run.size), transforms[t],
            {labels, weights, &sums[t * group.padded_size + run.padded_offset], class_stride});
      }
    }
  };
  const parallel::SumAccumulator batch_counts =
      batch.reduce_tiles(parallel::SumAccumulator(batch.n_classes * class_stride), add_tile);
  for (std::size_t row = 0; row < row_count; ++row) {
    for (const FeatureRun& run : group.runs) {
      for (std::size_t i = 0; i < run.size; ++i) {
        statistics.counts[row * group.size + run.offset + i] +=
            batch_counts[row * group.padded_size + run.padded_offset + i];
      }
    }
  }
}

LikelihoodTerm make_count_term(const FeatureLayout& layout, const FeatureGroup& group,
                               const std::vector<CountTransform>& transforms,
                               const CountStatistics& statistics) {
  if (layout.x.is_sparse()) return make_sparse_count_term(layout, transforms, statistics);
  return [&, transforms](data::RowTile& tile, const simd::ScoreTile& scores) {
    for (const FeatureRun& run : group.runs) {
      layout.validate_tile(tile, run);
      const simd::TransposedTile transposed = tile.transpose_columns(run.first_column, run.size);
      for (std::size_t t = 0; t < transforms.size(); ++t) {
        simd::get_probability_kernels().add_count_scores(
            transposed, transforms[t], &statistics.log_probabilities[t * group.size + run.offset],
            transforms.size() * group.size, scores);
      }
    }
  };
}

}  // namespace

void fit_multinomial(const TrainingBatch& batch, const NaiveBayesOptions& options,
                     NaiveBayesModel& model) {
  const FeatureGroup& group = batch.layout.multinomial;
  accumulate_counts(batch, group, make_multinomial_transforms(), model.multinomial);
  const std::vector<double> alpha = group.select_option_values(options.alpha);
  const parallel::ChunkSchedule class_schedule(batch.n_classes,
                                               /*iteration_ns=*/6 * double(group.size),
                                               /*max_grain=*/1);
  batch.executor.for_each_chunk(class_schedule, [&](const parallel::Chunk& chunk) {
    estimate_log_probabilities(model.multinomial, chunk.index * group.size, group.size,
                               /*stride=*/1, [&](std::size_t j) { return alpha[j]; });
  });
}

LikelihoodTerm make_multinomial_term(const FeatureLayout& layout) {
  return make_count_term(layout, layout.multinomial, make_multinomial_transforms(),
                         layout.model.multinomial);
}

void fit_bernoulli(const TrainingBatch& batch, const NaiveBayesOptions& options,
                   NaiveBayesModel& model) {
  const FeatureGroup& group = batch.layout.bernoulli;
  accumulate_counts(batch, group, make_bernoulli_transforms(model.binarize_threshold),
                    model.bernoulli);
  const std::vector<double> alpha = group.select_option_values(options.alpha);
  const parallel::ChunkSchedule class_schedule(batch.n_classes,
                                               /*iteration_ns=*/18 * double(group.size),
                                               /*max_grain=*/1);
  batch.executor.for_each_chunk(class_schedule, [&](const parallel::Chunk& chunk) {
    for (std::size_t j = 0; j < group.size; ++j) {
      estimate_log_probabilities(model.bernoulli, 2 * chunk.index * group.size + j,
                                 /*n_outcomes=*/2, /*stride=*/group.size,
                                 [&](std::size_t) { return alpha[j]; });
    }
  });
}

LikelihoodTerm make_bernoulli_term(const FeatureLayout& layout) {
  return make_count_term(layout, layout.bernoulli,
                         make_bernoulli_transforms(layout.model.binarize_threshold),
                         layout.model.bernoulli);
}

}  // namespace mlx::classic::naive_bayes
