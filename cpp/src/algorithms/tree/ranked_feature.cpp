#include "algorithms/tree/ranked_feature.hpp"

#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

#include "base/checks.hpp"
#include "data/validation.hpp"
#include "parallel/radix_sort.hpp"

namespace mlx::classic::tree {
namespace {

struct KeyedRow {
  std::uint64_t key;
  std::uint32_t row;
};

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

/// An integer with the same order as `value`. It preserves the trailing zero bits of the mantissa,
/// which the radix sort skips.
std::uint64_t encode_sort_key(double value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return (bits & kSignBit) != 0 ? kSignBit - (bits & ~kSignBit) : kSignBit + bits;
}

double decode_sort_key(std::uint64_t key) {
  const std::uint64_t bits = key >= kSignBit ? key - kSignBit : (kSignBit - key) | kSignBit;
  double value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

/// The rows of `x` sorted by `column`, without those where it is NaN.
base::Buffer<KeyedRow> sort_rows_by_column(MatrixView x, std::size_t column,
                                           const Execution& execution) {
  base::Buffer<KeyedRow> entries(x.rows());
  std::size_t n_entries = 0;
  std::uint64_t min_key = UINT64_MAX, max_key = 0, used_bits = kSignBit;
  for (std::uint32_t row = 0; row < x.rows(); ++row) {
    const double value = x(row, column);
    if (std::isnan(value)) continue;
    const std::uint64_t key = encode_sort_key(value);
    entries[n_entries++] = {key, row};
    min_key = std::min(min_key, key);
    max_key = std::max(max_key, key);
    used_bits |= key;
  }
  entries.resize(n_entries);
  // The trailing bits that are zero in every key need no sorting.
  const int shift = __builtin_ctzll(used_bits);
  parallel::Executor executor(execution);
  parallel::radix_sort(executor, entries, (max_key - min_key) >> shift,
                       [&](const KeyedRow& entry) { return (entry.key - min_key) >> shift; });
  return entries;
}

}  // namespace

RankedFeature::RankedFeature(MatrixView x, std::size_t column, bool is_categorical,
                             const Execution& execution)
    : is_categorical_(is_categorical) {
  const base::Buffer<KeyedRow> sorted = sort_rows_by_column(x, column, execution);
  std::vector<double> values;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (i > 0 && sorted[i].key == sorted[i - 1].key) continue;
    const double value = values.emplace_back(decode_sort_key(sorted[i].key));
    base::check_argument(
        !is_categorical || (value >= 0 && value <= INT32_MAX && value == std::floor(value)),
        "X contains ", value, " at row ", sorted[i].row, ", column ", column,
        ", but a categorical feature must contain integers in [0, 2^31)");
  }
  values.shrink_to_fit();
  values_ = std::make_shared<const std::vector<double>>(std::move(values));
  has_missing_ = sorted.size() < x.rows();

  const auto store_ranks = [&](auto type_tag) {
    using Rank = decltype(type_tag);
    base::Buffer<Rank>& ranks =
        ranks_.emplace<base::Buffer<Rank>>(x.rows(), static_cast<Rank>(missing_rank()));
    Rank rank = 0;
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      rank += i > 0 && sorted[i].key != sorted[i - 1].key ? 1 : 0;
      ranks[sorted[i].row] = rank;
    }
  };
  if (missing_rank() <= UINT8_MAX) {
    store_ranks(std::uint8_t{});
  } else if (missing_rank() <= UINT16_MAX) {
    store_ranks(std::uint16_t{});
  } else {
    store_ranks(std::uint32_t{});
  }
}

RankedFeature::RankedFeature(const RankedFeature& source, Span<Sample> samples)
    : is_categorical_(source.is_categorical_),
      has_missing_(source.has_missing_),
      values_(source.values_) {
  source.visit_ranks([&](const auto* source_ranks) {
    using Rank = std::decay_t<decltype(*source_ranks)>;
    Rank* ranks = ranks_.emplace<base::Buffer<Rank>>(samples.size()).data();
    for (const Sample& sample : samples) *ranks++ = source_ranks[sample.row];
  });
}

std::vector<RankedFeature> rank_features(parallel::Executor& executor, MatrixView x,
                                         const std::vector<std::int64_t>& categorical_features) {
  // SplitCondition packs a feature index and two flag bits into an int32.
  base::check_argument(x.rows() <= INT32_MAX && x.cols() <= INT32_MAX / 4,
                       "X must have fewer than 2^31 rows and 2^29 columns, got shape (", x.rows(),
                       ", ", x.cols(), ")");
  base::check_indices("categorical_features", categorical_features, x.cols());
  data::check_values(executor, x, {data::NanPolicy::missing});
  std::vector<char> is_categorical(x.cols());
  for (const std::int64_t column : categorical_features) is_categorical[column] = 1;
  std::vector<RankedFeature> features(x.cols());
  const parallel::ChunkSchedule schedule(x.cols(), /*iteration_ns=*/20 * double(x.rows()),
                                         /*max_grain=*/4);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    const Execution nested_execution = executor.make_nested_execution(chunk);
    for (std::size_t column = chunk.begin; column < chunk.end; ++column)
      features[column] = RankedFeature(x, column, is_categorical[column] != 0, nested_execution);
  });
  return features;
}

}  // namespace mlx::classic::tree
