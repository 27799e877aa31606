// The indices of the random substreams, which must be distinct for each parent stream.
#pragma once

#include <cstdint>

namespace mlx::classic::tree {

/// The substreams of a tree's seed.
constexpr std::uint64_t kBootstrapStream = 0, kRootNodeStream = 1, kPermutationStream = 2;

/// The substreams of a node. Feature j has kFirstFeatureStream + j.
constexpr std::uint64_t kLeftChildStream = 0, kRightChildStream = 1, kFirstFeatureStream = 2,
                        kFeatureInterleavingStream = UINT32_MAX - 1,
                        kHighCardinalityShuffleStream = UINT32_MAX;

}  // namespace mlx::classic::tree
