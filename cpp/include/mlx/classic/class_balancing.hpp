// How a classifier compensates for imbalanced classes.
#pragma once

#include <cstdint>

namespace mlx::classic {

/// The factor on a class's weight, in addition to any explicit `class_weight`.
enum class ClassBalancing : std::uint8_t {
  /// 1 for every class.
  none,
  /// Inversely proportional to the total sample weight of the class. A forest's bootstrap then
  /// draws all classes equally often.
  balanced,
  /// Inversely proportional to the weight of the class in each bootstrap sample of a forest.
  /// Without a bootstrap, the same as `balanced`.
  balanced_subsample,
};

}  // namespace mlx::classic
