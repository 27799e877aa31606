// Exact sums of weighted rows in multi-limb fixed point. Integer addition is associative, so the
// results are bitwise equal in any order and on every instruction set.
//
// A sum is a row-major array of n_limbs x (n_dims + 1) integers. The last column sums the weights.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/types.hpp"

namespace mlx::classic::simd {

struct FixedPointFormat {
  const double* shifters;  ///< Adding shifters[l] to a double leaves limb l in its low bits.
  std::size_t n_limbs;
  std::size_t n_dims;
  double weight_unit;  ///< The constant that is appended to every row as its last coordinate.
};

/// Subtracts weight * row from the sum `source` and adds it to the sum `target`.
struct RowTransfer {
  std::uint64_t* source;
  std::uint64_t* target;
  double weight;
};

/// One sum, given as `n_parts` partial sums.
struct FixedPointSum {
  const std::uint64_t* const* parts;
  std::size_t n_parts;
  const double* limb_scales;  ///< The value of the integer 1 in each limb.
  std::size_t n_limbs, n_dims;
  double weight_unit;
};

struct ClusterSumKernels {
  /// Applies transfers[i] to rows[i], for every i.
  void (*transfer_rows)(const FixedPointFormat& format, RowPointers rows,
                        const RowTransfer* transfers, std::size_t n_rows);

  /// Returns the total weight. Unless `mean` is null, also writes the weighted mean, which requires
  /// a nonzero total weight.
  double (*compute_mean)(const FixedPointSum& sum, double* mean);
};

const ClusterSumKernels& get_cluster_sum_kernels();

}  // namespace mlx::classic::simd
