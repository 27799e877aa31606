// The categorical density: one smoothed distribution over the categories of each feature.
#include <algorithm>
#include <numeric>

#include "algorithms/naive_bayes/counts.hpp"
#include "algorithms/naive_bayes/densities.hpp"
#include "base/system_limits.hpp"
#include "simd/probability.hpp"
#include "simd/types.hpp"

namespace mlx::classic::naive_bayes {
namespace {

/// Returns the index of each feature's first category in a row of counts, followed by the length of
/// that row.
std::vector<std::size_t> compute_category_offsets(const std::vector<std::int64_t>& n_categories) {
  std::vector<std::size_t> offsets(n_categories.size() + 1);
  std::partial_sum(n_categories.begin(), n_categories.end(), offsets.begin() + 1);
  return offsets;
}

/// False for NaN.
bool is_category_in_range(double value, std::int64_t n_categories) {
  return value >= 0 && value < double(n_categories);
}

/// Elementwise maxima, for parallel::parallel_reduce.
struct MaxAccumulator : parallel::SumAccumulator {
  using parallel::SumAccumulator::SumAccumulator;

  void merge(const MaxAccumulator& other, std::size_t begin, std::size_t end) {
    for (std::size_t j = begin; j < end; ++j) (*this)[j] = std::max((*this)[j], other[j]);
  }
};

/// Converts `counts` from the layout `old_offsets` to `new_offsets`, with zeros for new categories.
std::vector<double> pad_category_counts(const std::vector<double>& counts, std::size_t n_classes,
                                        const std::vector<std::size_t>& old_offsets,
                                        const std::vector<std::size_t>& new_offsets) {
  std::vector<double> padded(n_classes * new_offsets.back());
  for (std::size_t c = 0; c < n_classes; ++c) {
    for (std::size_t j = 0; j + 1 < old_offsets.size(); ++j) {
      std::copy_n(counts.data() + c * old_offsets.back() + old_offsets[j],
                  old_offsets[j + 1] - old_offsets[j],
                  padded.data() + c * new_offsets.back() + new_offsets[j]);
    }
  }
  return padded;
}

/// Validates the categorical features of `batch`, and returns each one's highest value plus 1.
MaxAccumulator count_batch_categories(const TrainingBatch& batch) {
  const FeatureGroup& group = batch.layout.categorical;
  const auto add_tile = [&](const data::RowTile& tile, const std::int32_t*, const double* weights,
                            MaxAccumulator& n_categories) {
    for (const FeatureRun& run : group.runs) {
      batch.layout.validate_tile(tile, run);
      for (std::size_t i = 0; i < tile.n_rows; ++i) {
        const double* values = tile.rows[i] + run.first_column;
        for (std::size_t j = 0; weights[i] > 0 && j < run.size; ++j)
          n_categories[run.offset + j] = std::max(n_categories[run.offset + j], values[j] + 1);
      }
    }
  };
  return batch.reduce_tiles(MaxAccumulator(group.size), add_tile);
}

/// Enlarges the arrays of `model` to hold the categories of `batch` and `min_categories`.
void add_new_categories(const TrainingBatch& batch, const std::vector<std::int64_t>& min_categories,
                        NaiveBayesModel& model) {
  const MaxAccumulator batch_n_categories = count_batch_categories(batch);
  model.n_categories.resize(batch.layout.categorical.size);
  const std::vector<std::size_t> old_offsets = compute_category_offsets(model.n_categories);
  double element_count = 0;
  for (std::size_t j = 0; j < model.n_categories.size(); ++j) {
    // The cap of 1e18 keeps the conversion to int64 in range.
    model.n_categories[j] =
        std::max({model.n_categories[j], min_categories[j],
                  static_cast<std::int64_t>(std::min(batch_n_categories[j], 1e18))});
    element_count += double(model.n_categories[j]) * double(batch.n_classes);
  }
  // Allows for 5 float64 arrays of counts, plus one per thread.
  base::check_memory_limit(8 * element_count * double(5 + batch.executor.n_threads()),
                           "counting the categories",
                           "encode the categories as consecutive integers from 0");
  model.categorical.counts =
      pad_category_counts(model.categorical.counts, batch.n_classes, old_offsets,
                          compute_category_offsets(model.n_categories));
  model.categorical.log_probabilities.resize(model.categorical.counts.size());
}

}  // namespace

void fit_categorical(const TrainingBatch& batch, const NaiveBayesOptions& options,
                     NaiveBayesModel& model) {
  const FeatureGroup& group = batch.layout.categorical;
  const std::vector<std::int64_t> min_categories =
      group.select_option_values(options.min_categories);
  add_new_categories(batch, min_categories, model);
  const std::vector<std::size_t> offsets = compute_category_offsets(model.n_categories);
  const std::size_t class_stride = offsets.back();
  const auto add_tile = [&](const data::RowTile& tile, const std::int32_t* labels,
                            const double* weights, parallel::SumAccumulator& sums) {
    for (std::size_t i = 0; i < tile.n_rows; ++i) {
      double* class_sums = sums.data() + labels[i] * class_stride;
      for (const FeatureRun& run : group.runs) {
        for (std::size_t j = 0; j < run.size; ++j) {
          const double value = tile.rows[i][run.first_column + j];
          if (is_category_in_range(value, model.n_categories[run.offset + j]))
            class_sums[offsets[run.offset + j] + static_cast<std::int64_t>(value)] += weights[i];
        }
      }
    }
  };
  const parallel::SumAccumulator batch_counts =
      batch.reduce_tiles(parallel::SumAccumulator(batch.n_classes * class_stride), add_tile);

  const std::vector<double> alpha = group.select_option_values(options.alpha);
  model.category_seen.assign(class_stride, 0);
  for (std::size_t c = 0; c < batch.n_classes; ++c) {
    for (std::size_t category = 0; category < class_stride; ++category) {
      double& count = model.categorical.counts[c * class_stride + category];
      count += batch_counts[c * class_stride + category];
      model.category_seen[category] |= count > 0 ? 1 : 0;
    }
    for (std::size_t j = 0; j < group.size; ++j) {
      estimate_log_probabilities(model.categorical, c * class_stride + offsets[j],
                                 model.n_categories[j], /*stride=*/1,
                                 [&](std::size_t) { return alpha[j]; });
    }
    batch.executor.check_cancellation();
  }
  for (std::size_t j = 0; j < group.size; ++j)
    std::fill_n(model.category_seen.data() + offsets[j], min_categories[j], 1);
}

void merge_categorical(const NaiveBayesModel& other, NaiveBayesModel& model) {
  const std::vector<std::size_t> old_offsets = compute_category_offsets(model.n_categories);
  for (std::size_t j = 0; j < model.n_categories.size(); ++j)
    model.n_categories[j] = std::max(model.n_categories[j], other.n_categories[j]);
  const std::vector<std::size_t> new_offsets = compute_category_offsets(model.n_categories);
  model.categorical.counts =
      pad_category_counts(model.categorical.counts, model.n_classes(), old_offsets, new_offsets);
  merge_counts(pad_category_counts(other.categorical.counts, model.n_classes(),
                                   compute_category_offsets(other.n_categories), new_offsets),
               model.categorical.counts);
}

LikelihoodTerm make_categorical_term(const FeatureLayout& layout) {
  return [&layout, offsets = compute_category_offsets(layout.model.n_categories)](
             data::RowTile& tile, const simd::ScoreTile& scores) {
    const NaiveBayesModel& model = layout.model;
    for (const FeatureRun& run : layout.categorical.runs) {
      layout.validate_tile(tile, run);
      for (std::size_t row = 0; row < tile.n_rows; ++row) {
        // The indices of the row's categories, without missing values and unseen categories.
        std::size_t indices[FeatureRun::kMaxSize], index_count = 0;
        for (std::size_t j = 0; j < run.size; ++j) {
          const double value = tile.rows[row][run.first_column + j];
          if (!is_category_in_range(value, model.n_categories[run.offset + j])) continue;
          indices[index_count] = offsets[run.offset + j] + static_cast<std::int64_t>(value);
          index_count += model.category_seen[indices[index_count]] != 0 ? 1 : 0;
        }
        for (std::size_t c = 0; c < scores.n_classes; ++c) {
          const double* log_probabilities =
              model.categorical.log_probabilities.data() + c * offsets.back();
          double sum = 0;
          for (std::size_t i = 0; i < index_count; ++i) sum += log_probabilities[indices[i]];
          scores.data[c * simd::kRowTileSize + row] += sum;
        }
      }
    }
  };
}

}  // namespace mlx::classic::naive_bayes
