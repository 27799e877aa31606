#include "algorithms/tree/duplicates.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "parallel/radix_sort.hpp"

namespace mlx::classic::tree {
namespace {

struct HashedRow {
  std::uint64_t hash;
  std::uint32_t row;
};

base::Buffer<HashedRow> hash_ranked_rows(parallel::Executor& executor,
                                         const std::vector<RankedFeature>& features,
                                         std::size_t n_rows) {
  base::Buffer<HashedRow> hashed_rows(n_rows);
  const parallel::ChunkSchedule schedule(n_rows, double(features.size()));
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    for (std::size_t row = chunk.begin; row < chunk.end; ++row)
      hashed_rows[row] = {0, static_cast<std::uint32_t>(row)};
    for (const RankedFeature& feature : features) {
      feature.visit_ranks([&](const auto* ranks) {
        for (std::size_t row = chunk.begin; row < chunk.end; ++row) {
          // Fibonacci hashing: the multiplier is 2^64 divided by the golden ratio.
          const std::uint64_t product =
              (hashed_rows[row].hash + ranks[row] + 1) * 0x9e3779b97f4a7c15;
          hashed_rows[row].hash = product ^ product >> 32;
        }
      });
    }
  });
  return hashed_rows;
}

bool have_equal_ranks(const std::vector<RankedFeature>& features, std::size_t row,
                      std::size_t other_row) {
  return std::all_of(features.begin(), features.end(), [&](const RankedFeature& feature) {
    return feature.visit_ranks([&](const auto* ranks) { return ranks[row] == ranks[other_row]; });
  });
}

/// The dispersion from one contingency table: chi-squared over its degrees of freedom. There is
/// none if the table is too sparse, or if `feature` determines `other_feature`.
std::optional<double> estimate_table_dispersion(const RankedFeature& feature,
                                                const RankedFeature& other_feature,
                                                const data::SampleWeights& repeat_counts) {
  const std::size_t height = feature.missing_rank() + std::size_t{1};
  const std::size_t width = other_feature.missing_rank() + std::size_t{1};
  // A table with far more entries than there are samples is too sparse.
  if (height * width > 4 * repeat_counts.size() + 65536) return std::nullopt;
  std::vector<double> table(height * width), row_sums(height), column_sums(width);
  feature.visit_ranks([&](const auto* ranks) {
    other_feature.visit_ranks([&](const auto* other_ranks) {
      for (std::size_t row = 0; row < repeat_counts.size(); ++row)
        table[ranks[row] * width + other_ranks[row]] += repeat_counts[row];
    });
  });
  for (std::size_t i = 0; i < height; ++i) {
    for (std::size_t j = 0; j < width; ++j) {
      row_sums[i] += table[i * width + j];
      column_sums[j] += table[i * width + j];
    }
  }
  if (count_nonzero(table) == count_nonzero(row_sums)) return std::nullopt;
  double ratio_sum = 0;
  for (std::size_t i = 0; i < height; ++i) {
    for (std::size_t j = 0; j < width; ++j) {
      const double count = table[i * width + j];
      if (count > 0) ratio_sum += count / row_sums[i] * (count / column_sums[j]);
    }
  }
  const double degrees_of_freedom =
      (count_nonzero(row_sums) - 1) * (count_nonzero(column_sums) - 1);
  // total * (ratio_sum - 1) is Pearson's chi-squared statistic.
  const double dispersion = repeat_counts.total() * (ratio_sum - 1) / degrees_of_freedom;
  // Return 1 unless the estimate is three standard errors higher, and then its upper bound.
  const double critical_ratio = 1 + 3 * std::sqrt(2 / degrees_of_freedom);
  return dispersion > critical_ratio ? dispersion * critical_ratio : 1;
}

}  // namespace

double estimate_dispersion(parallel::Executor& executor, const RankedFeature& feature,
                           const std::vector<const RankedFeature*>& other_features,
                           const data::SampleWeights& repeat_counts) {
  constexpr std::size_t kMaxTableCount = 9;
  std::vector<double> dispersions;
  for (const RankedFeature* other_feature : other_features) {
    if (const auto dispersion = estimate_table_dispersion(feature, *other_feature, repeat_counts))
      dispersions.push_back(*dispersion);
    if (dispersions.size() == kMaxTableCount) break;
    executor.check_cancellation();
  }
  std::sort(dispersions.begin(), dispersions.end());
  return dispersions.empty() ? 1 : dispersions[(dispersions.size() - 1) / 2];
}

DuplicateRows find_duplicate_rows(parallel::Executor& executor,
                                  const std::vector<RankedFeature>& features,
                                  Span<std::int32_t> labels, std::size_t n_classes,
                                  const data::SampleWeights& weights) {
  base::Buffer<HashedRow> hashed_rows = hash_ranked_rows(executor, features, labels.size());
  const auto has_zero_weight = [&](const HashedRow& entry) { return weights[entry.row] == 0; };
  hashed_rows.erase(std::remove_if(hashed_rows.begin(), hashed_rows.end(), has_zero_weight),
                    hashed_rows.end());
  parallel::radix_sort(executor, hashed_rows, UINT64_MAX,
                       [](const HashedRow& entry) { return entry.hash; });

  base::Buffer<DuplicateRows::Entry> entries(hashed_rows.size());
  std::size_t n_distinct = 0, n_mixed_groups = 0;
  bool group_has_mixed_labels = false;
  for (std::size_t i = 0, group_begin = 0; i < hashed_rows.size(); ++i) {
    const std::uint32_t row = hashed_rows[i].row;
    if (i == 0 || hashed_rows[i].hash != hashed_rows[group_begin].hash ||
        !have_equal_ranks(features, row, hashed_rows[group_begin].row)) {
      group_begin = i;
      group_has_mixed_labels = false;
      ++n_distinct;
    } else if (!group_has_mixed_labels && labels[row] != labels[hashed_rows[group_begin].row]) {
      group_has_mixed_labels = true;
      ++n_mixed_groups;
    }
    entries[i] = {row, hashed_rows[group_begin].row};
    if (i % 65536 == 0) executor.check_cancellation();
  }
  if (n_distinct == entries.size()) return {/*entries=*/{}, n_distinct, /*are_independent=*/false};
  parallel::radix_sort(executor, entries, labels.size() * n_classes,
                       [&](const DuplicateRows::Entry& entry) {
                         return entry.first_equal_row * n_classes + labels[entry.row];
                       });
  return {std::move(entries), n_distinct, /*are_independent=*/2 * n_mixed_groups > n_distinct};
}

}  // namespace mlx::classic::tree
