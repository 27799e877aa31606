// Distributes a node's samples between its children.
#pragma once

#include <cstddef>
#include <cstdint>

#include "algorithms/tree/ranked_feature.hpp"
#include "algorithms/tree/samples.hpp"
#include "algorithms/tree/split_record.hpp"
#include "base/buffer.hpp"

namespace mlx::classic::tree {

class Partitioner {
 public:
  /// Moves the samples that `split` sends left to the front, and returns their number. The
  /// partition is stable, so that ranks are always read in ascending row order.
  std::size_t partition_samples(Sample* samples, std::size_t n_samples,
                                const RankedFeature& feature, const SplitRecord& split);

 private:
  base::Buffer<std::uint8_t> left_mask_;
  base::Buffer<Sample> right_samples_;
};

}  // namespace mlx::classic::tree
