#include "assignment/incremental_assigner.hpp"

#include <gtest/gtest.h>

#include <utility>

#include "datasets.hpp"

namespace mlx::classic {
namespace {

TEST(IncrementalAssigner, MatchesBruteForceWhileCentersMove) {
  TestExecution threads(3);
  for (const auto& [n_features, k] : {std::pair{2, 200}, {7, 9}, {36, 150}}) {
    for (const DatasetKind dataset_kind : kDatasetKinds) {
      const data::DenseMatrix x = make_dataset(dataset_kind, 1100, n_features);
      const distance::MetricSpace space(threads.executor, Metric::euclidean, x.view());
      const distance::ScalarQuantizer quantizer(space, x, distance::compute_max_abs(x));
      const distance::QuantizedMatrix quantized(threads.executor, {x.view(), space}, quantizer);
      data::DenseMatrix centers = quantized.rows().to_dense(data::IndexView::range(0, k));
      assignment::IncrementalAssigner assigner(threads.executor, quantized, centers);
      std::vector<std::int32_t> reported_labels(x.rows(), -1);
      const auto record_reassignments = [&](const parallel::Chunk&,
                                            Span<assignment::Reassignment> reassignments) {
        for (const auto& [row, old_label, new_label] : reassignments)
          EXPECT_EQ(std::exchange(reported_labels[row], new_label), old_label);
      };
      base::Random random(0);
      for (int step = 0; step < 6; ++step) {
        assigner.assign_rows(centers, record_reassignments);
        ASSERT_EQ(assigner.labels(), compute_reference_labels(space, x, centers))
            << n_features << ' ' << int(dataset_kind);
        ASSERT_EQ(assigner.labels(), reported_labels);
        assigner.override_label(/*row=*/1099, /*label=*/step);
        reported_labels[1099] = step;
        // Moves five random centers toward random samples, by a fraction that halves at each step.
        for (int i = 0; i < 5; ++i) {
          double* center = centers[random.uniform_index(k)];
          const double* target = x[random.uniform_index(x.rows())];
          for (int j = 0; j < n_features; ++j) center[j] += (target[j] - center[j]) / (2 << step);
        }
      }
    }
  }
}

}  // namespace
}  // namespace mlx::classic
