#include "assignment/codebook.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "datasets.hpp"
#include "simd/maps.hpp"
#include "simd/types.hpp"

namespace mlx::classic {
namespace {

TEST(Codebook, UpdatesAndDistancesSkipMissingValues) {
  for (std::size_t n_units = 1; n_units < 70; ++n_units) {
    data::DenseMatrix expected = make_dataset(DatasetKind::blobs, n_units, 3);
    data::DenseMatrix x = make_dataset(DatasetKind::blobs, 2, 3, /*seed=*/1);
    x[0][1] = x[1][2] = NAN;
    assignment::Codebook codebook(expected.view(), Metric::euclidean);
    assignment::MaskedSample target, next_sample;
    codebook.read_sample(x.view(), /*row=*/0, target);
    codebook.read_sample(x.view(), /*row=*/1, next_sample);
    std::vector<double> learning_rates(codebook.padded_size()), distances(codebook.padded_size());
    const std::size_t moved_unit = n_units / 2;
    learning_rates[moved_unit] = 0.25;

    codebook.update_and_compute_distances(learning_rates.data(), target, next_sample,
                                          distances.data());

    for (const std::size_t j : {0, 2})
      expected[moved_unit][j] += 0.25 * (x[0][j] - expected[moved_unit][j]);
    const data::DenseMatrix actual = codebook.to_dense();
    for (std::size_t unit = 0; unit < n_units; ++unit) {
      EXPECT_NEAR(std::sqrt(distances[unit]),
                  std::hypot(expected[unit][0] - x[1][0], expected[unit][1] - x[1][1]), 1e-12);
      EXPECT_NEAR(actual[unit][2], expected[unit][2], 1e-12);
    }
  }
}

TEST(Codebook, UnitRanksMatchStableSort) {
  base::Random random(0);
  for (std::size_t n_units = 2; n_units < 200; ++n_units) {
    std::vector<double> distances(n_units + simd::kMaxLanes), actual_rates = distances;
    // The size that RankNeighborhood::scratch requires.
    std::vector<std::int32_t> scratch(4 * (n_units + 4 * simd::kMaxLanes));
    for (std::size_t i = 0; i < n_units; ++i) {
      // Multiples of 1e9 plus 0, 1 or 2, which gives both exact ties and near ties.
      distances[i] =
          double(random.uniform_index(1 + n_units % 50)) * 1e9 + double(random.uniform_index(3));
    }
    std::vector<std::size_t> order(n_units);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return distances[a] < distances[b]; });
    simd::RankNeighborhood neighborhood{/*learning_rate=*/2, /*decay=*/0.1,
                                        /*n_ranks=*/1 + random.uniform_index(n_units),
                                        /*threshold=*/n_units % 2 == 0 ? 0 : 5e9, scratch.data()};

    simd::get_map_kernels().compute_rank_rates(distances.data(), n_units, neighborhood,
                                               actual_rates.data());

    for (std::size_t rank = 0; rank < n_units; ++rank) {
      const double expected = rank < neighborhood.n_ranks ? 2 * std::exp(-0.1 * double(rank)) : 0;
      ASSERT_NEAR(actual_rates[order[rank]], expected, 1e-14);
    }
    EXPECT_EQ(assignment::find_second_best_unit(distances.data(), n_units, order[0]), order[1]);
  }
}

}  // namespace
}  // namespace mlx::classic
