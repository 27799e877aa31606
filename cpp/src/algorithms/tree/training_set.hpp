// The validated and ranked training data, and the options as counts. All trees of a forest use one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "algorithms/tree/duplicates.hpp"
#include "algorithms/tree/ranked_feature.hpp"
#include "algorithms/tree/samples.hpp"
#include "data/sample_weights.hpp"
#include "mlx/classic/tree.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::tree {

struct TrainingSet {
  /// Borrows `tree_options` and `sample_weight`. There are `min_classes` classes or more, even if
  /// `y` lacks some.
  TrainingSet(parallel::Executor& executor, MatrixView x, Span<std::int32_t> y,
              const TreeOptions& tree_options, Span<double> sample_weight,
              std::size_t default_max_features, std::size_t min_classes = 0);

  std::size_t n_classes() const { return label_weights.size(); }
  std::size_t max_features() const { return static_cast<std::size_t>(empty_model.max_features); }
  bool has_high_cardinality(std::size_t feature) const {
    return category_counts[feature] > kMaxLowCardinality;
  }

  /// Each row's sample weight times its class weight, or no elements if all are 1. Any `balancing`
  /// but `none` equalizes the classes over the whole training set.
  std::vector<double> compute_row_weights(ClassBalancing balancing) const;

  /// The rows with positive `row_weights`, or all rows with weight 1 if that is empty. Duplicates
  /// are adjacent, and have the Sample::row of the first.
  template <class Weight>
  base::Buffer<Sample> make_samples(const std::vector<Weight>& row_weights) const {
    base::Buffer<Sample> samples(labels.size());
    std::size_t n_samples = 0;
    const auto add_sample = [&](std::uint32_t row, std::uint32_t first_equal_row) {
      const double weight = row_weights.empty() ? 1 : double(row_weights[row]);
      samples[n_samples] = {first_equal_row, labels[row], weight};
      n_samples += weight > 0 ? 1 : 0;
    };
    if (duplicates.entries.empty()) {
      for (std::uint32_t row = 0; row < labels.size(); ++row) add_sample(row, row);
    }
    for (const auto& entry : duplicates.entries) add_sample(entry.row, entry.first_equal_row);
    samples.resize(n_samples);
    return samples;
  }

  const TreeOptions& options;
  const data::SampleWeights weights;
  /// Has no trees, but all fields that are common to them.
  TreeEnsemble empty_model;
  /// The position of each row's class in tie_break_order, so that no result depends on how the
  /// caller indexes the classes.
  std::vector<std::int32_t> labels;
  /// The total sample weight of each label.
  std::vector<double> label_weights;
  std::size_t min_samples_split, min_samples_leaf;
  std::vector<RankedFeature> features;
  /// Each feature's number of categories among the rows of positive weight, or 0 if it is numeric.
  std::vector<std::size_t> category_counts;
  /// The features with more than kMaxLowCardinality categories, and all others.
  std::vector<std::size_t> high_cardinality_features, ordinary_features;

  // The rest is set only if some feature has high cardinality.
  DuplicateRows duplicates;
  /// For each feature, the result of estimate_dispersion, or 1.
  std::vector<double> dispersions;
  /// Whether all sample weights are integers, and so repeat counts.
  bool weights_are_counts = false;

 private:
  double get_class_weight(std::size_t class_index) const {
    return options.class_weight.empty() ? 1 : options.class_weight[class_index];
  }
  void encode_labels(Span<std::int32_t> y, std::size_t min_classes);
  void classify_features(MatrixView x);
  void analyze_duplicates(parallel::Executor& executor);
};

enum class FractionRounding : std::uint8_t { down, up };

/// Converts the option `name` to a count of `min_count` or more. A fraction is relative to `total`,
/// and must be in (0, max_fraction].
std::size_t resolve_count(const char* name, const CountOrFraction& option, double total,
                          std::int64_t min_count, FractionRounding rounding,
                          double max_fraction = 1);

}  // namespace mlx::classic::tree
