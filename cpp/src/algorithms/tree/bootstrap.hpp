// A forest's bootstrap samples. They are not stored, but drawn again from each tree's seed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "algorithms/tree/random_streams.hpp"
#include "base/random.hpp"
#include "data/sample_weights.hpp"
#include "mlx/classic/forest.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::tree {

class BootstrapSampler {
 public:
  /// Borrows `forest`, whose trees need not exist yet.
  explicit BootstrapSampler(const ForestModel& forest)
      : forest_(forest), weights_(forest.sampling_weights, forest.n_samples), sampler_(weights_) {}

  /// How many times the tree draws each row, of shape (n_samples,). All 1 without a bootstrap.
  std::vector<std::uint32_t> draw_counts(parallel::Executor& executor,
                                         std::size_t tree_index) const {
    constexpr std::int64_t kBatchSize = 4096;
    std::vector<std::uint32_t> counts(forest_.n_samples, forest_.n_draws == 0 ? 1 : 0);
    base::Random random = base::Random(forest_.seeds[tree_index]).make_substream(kBootstrapStream);
    for (std::int64_t n_remaining = forest_.n_draws; n_remaining > 0; n_remaining -= kBatchSize) {
      for (const std::size_t row : sampler_.sample(std::min(n_remaining, kBatchSize), random))
        ++counts[row];
      executor.check_cancellation();
    }
    return counts;
  }

 private:
  const ForestModel& forest_;
  const data::SampleWeights weights_;
  const data::WeightedSampler sampler_;
};

}  // namespace mlx::classic::tree
