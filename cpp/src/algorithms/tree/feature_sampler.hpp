// The random order in which a node evaluates the features.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "algorithms/tree/random_streams.hpp"
#include "base/buffer.hpp"
#include "base/random.hpp"

namespace mlx::classic::tree {

/// A bit set of feature indices.
class FeatureSet {
 public:
  explicit FeatureSet(std::size_t n_features) : words_(base::ceil_div(n_features, 64)) {}

  bool contains(std::size_t feature) const {
    return (words_[feature / 64] >> feature % 64 & 1) != 0;
  }
  void insert_if(bool condition, std::size_t feature) {
    words_[feature / 64] |= std::uint64_t{condition} << feature % 64;
  }

 private:
  std::vector<std::uint64_t> words_;
};

/// A Fisher-Yates shuffle that advances one element per draw.
class LazyShuffle {
 public:
  explicit LazyShuffle(std::vector<std::size_t> values) : values_(std::move(values)) {}

  /// Undoes the previous swaps, so that the order depends only on `random`.
  void reset(base::Random random) {
    random_ = random;
    for (; !swap_targets_.empty(); swap_targets_.pop_back())
      std::swap(values_[swap_targets_.size() - 1], values_[swap_targets_.back()]);
  }

  std::size_t n_remaining() const { return values_.size() - swap_targets_.size(); }

  std::size_t draw_next() {
    const std::size_t index = swap_targets_.size();
    swap_targets_.push_back(index + random_.uniform_index(values_.size() - index));
    std::swap(values_[index], values_[swap_targets_.back()]);
    return values_[index];
  }

 private:
  base::Random random_{0};
  std::vector<std::size_t> values_, swap_targets_;
};

/// A uniform shuffle of all features, interleaved from two shuffles. The order of the ordinary
/// features does not depend on the others, so an ID feature does not change how ties are broken.
class FeatureSampler {
 public:
  FeatureSampler(std::vector<std::size_t> ordinary_features,
                 std::vector<std::size_t> high_cardinality_features)
      : has_high_cardinality_(!high_cardinality_features.empty()),
        ordinary_(std::move(ordinary_features)),
        high_cardinality_(std::move(high_cardinality_features)) {}

  /// Starts the order of the node whose stream is `random`.
  void reset(base::Random random) {
    ordinary_.reset(random);
    if (!has_high_cardinality_) return;
    high_cardinality_.reset(random.make_substream(kHighCardinalityShuffleStream));
    random_ = random.make_substream(kFeatureInterleavingStream);
  }

  /// The next `count` features that are not in `excluded`, or all that remain.
  const std::vector<std::size_t>& draw_features(std::size_t count, const FeatureSet& excluded) {
    drawn_features_.clear();
    while (drawn_features_.size() < count) {
      const std::size_t n_high_cardinality = high_cardinality_.n_remaining();
      const std::size_t n_remaining = n_high_cardinality + ordinary_.n_remaining();
      if (n_remaining == 0) break;
      const bool is_high_cardinality =
          n_high_cardinality > 0 && random_.uniform_index(n_remaining) < n_high_cardinality;
      const std::size_t feature = (is_high_cardinality ? high_cardinality_ : ordinary_).draw_next();
      if (!excluded.contains(feature)) drawn_features_.push_back(feature);
    }
    return drawn_features_;
  }

 private:
  bool has_high_cardinality_;
  LazyShuffle ordinary_, high_cardinality_;
  /// Chooses between the two shuffles.
  base::Random random_{0};
  std::vector<std::size_t> drawn_features_;
};

}  // namespace mlx::classic::tree
