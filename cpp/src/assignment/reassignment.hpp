#pragma once

#include <cstddef>
#include <cstdint>

namespace mlx::classic::assignment {

/// A change of one row's label. `old_label` is -1 if the row was unassigned.
struct Reassignment {
  std::size_t row;
  std::int32_t old_label, new_label;
};

}  // namespace mlx::classic::assignment
