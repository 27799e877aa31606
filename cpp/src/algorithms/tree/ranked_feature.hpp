// The rank transform of the training data: each value is replaced by its rank among the feature's
// distinct values. Ranks are small integers, and determine the same splits as the values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "algorithms/tree/samples.hpp"
#include "base/buffer.hpp"
#include "mlx/classic/matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::tree {

/// Up to this many categories, a node can evaluate all subsets, and the best one gains about as
/// much by chance as the best threshold of a numeric feature. With more, cardinality is high.
constexpr std::size_t kMaxLowCardinality = 10;

/// An inclusive range of ranks.
struct RankRange {
  std::uint32_t low, high;

  std::size_t size() const { return std::size_t{high} - low + 1; }
};

class RankedFeature {
 public:
  RankedFeature() = default;
  RankedFeature(MatrixView x, std::size_t column, bool is_categorical, const Execution& execution);
  /// A compact copy, whose row i is row samples[i].row of `source`.
  RankedFeature(const RankedFeature& source, Span<Sample> samples);

  /// The alternatives of `ranks_` have elements of 1, 2 and 4 bytes.
  std::size_t bytes_per_row() const { return std::size_t{1} << ranks_.index(); }
  bool is_categorical() const { return is_categorical_; }
  bool has_missing() const { return has_missing_; }
  /// The rank of NaN, which follows all others and so equals the number of distinct values.
  std::uint32_t missing_rank() const { return static_cast<std::uint32_t>(values_->size()); }
  double get_value(std::uint32_t rank) const { return (*values_)[rank]; }

  /// Returns visit(pointer to the rank of each row), whose type is the smallest that fits.
  template <class Visit>
  auto visit_ranks(const Visit& visit) const {
    return std::visit([&](const auto& ranks) { return visit(ranks.data()); }, ranks_);
  }

  /// Writes the rank of each sample to `out`, and returns their range.
  RankRange gather_ranks(Span<Sample> samples, std::uint32_t* out) const {
    return visit_ranks([=](const auto* ranks) {
      RankRange range{UINT32_MAX, 0};
      for (std::size_t i = 0; i < samples.size(); ++i) {
        const std::uint32_t rank = out[i] = ranks[samples[i].row];
        range = {std::min(range.low, rank), std::max(range.high, rank)};
      }
      return range;
    });
  }

 private:
  bool is_categorical_ = false, has_missing_ = false;
  std::variant<base::Buffer<std::uint8_t>, base::Buffer<std::uint16_t>, base::Buffer<std::uint32_t>>
      ranks_;
  /// The distinct values, ascending. Compact copies refer to the same vector.
  std::shared_ptr<const std::vector<double>> values_;
};

/// Validates `x`, and ranks each of its columns.
std::vector<RankedFeature> rank_features(parallel::Executor& executor, MatrixView x,
                                         const std::vector<std::int64_t>& categorical_features);

}  // namespace mlx::classic::tree
