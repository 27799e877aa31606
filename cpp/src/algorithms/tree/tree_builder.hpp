// Grows one tree, depth-first or best-first.
#pragma once

#include <cstdint>

#include "algorithms/tree/training_set.hpp"
#include "mlx/classic/tree.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::tree {

/// The origin of Sample::weight.
enum class WeightSource : std::uint8_t { sample_weight, bootstrap };

/// Grows, prunes and packs one tree. The result does not depend on the thread count.
TreeEnsemble build_tree(parallel::Executor& executor, const TrainingSet& training_set,
                        base::Buffer<Sample> samples, WeightSource weight_source,
                        std::uint64_t seed);

}  // namespace mlx::classic::tree
