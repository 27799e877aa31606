#include "algorithms/naive_bayes/sparse_counts.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "data/row_reader.hpp"
#include "data/sparse.hpp"
#include "data/sparse_row.hpp"
#include "linalg/sparse_dense_product.hpp"
#include "simd/probability.hpp"
#include "simd/types.hpp"

namespace mlx::classic::naive_bayes {
namespace {

double apply_transform(simd::CountTransform transform, double value) {
  if (transform.type == simd::CountTransform::Type::value) return value > 0 ? value : 0;
  return value > transform.lower && value <= transform.upper ? 1 : 0;
}

}  // namespace

void accumulate_sparse_counts(const TrainingBatch& batch,
                              const std::vector<simd::CountTransform>& transforms,
                              CountStatistics& statistics) {
  const MatrixView x = batch.layout.x;
  const std::size_t n_features = x.cols(), class_stride = transforms.size() * n_features;
  std::vector<std::vector<std::size_t>> rows_by_class(batch.n_classes);
  for (std::size_t row = 0; row < x.rows(); ++row) rows_by_class[batch.y[row]].push_back(row);

  // Each task takes one class, because the counts are too large to copy for every chunk of rows.
  const double class_ns = double(n_features) + double(x.rows()) * (10 + data::get_mean_row_nnz(x)) /
                                                   double(batch.n_classes);
  const parallel::ChunkSchedule class_schedule(batch.n_classes, class_ns, /*max_grain=*/1);
  batch.executor.for_each_chunk(class_schedule, [&](const parallel::Chunk& chunk) {
    const std::vector<std::size_t>& rows = rows_by_class[chunk.index];
    data::SparseRow sample;
    double class_weight = 0;
    std::vector<double> differences(class_stride);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (i % 1024 == 0) batch.executor.check_cancellation(chunk);
      if (i + 4 < rows.size()) data::prefetch_row(x, rows[i + 4]);
      sample.read(batch.rows, rows[i]);
      batch.layout.validate_sparse_values(sample.values(), sample.size());
      const double weight = batch.weights[rows[i]];
      class_weight += weight;
      for (std::size_t t = 0; t < transforms.size(); ++t) {
        const simd::CountTransform transform = transforms[t];
        const double zero_count = apply_transform(transform, 0);
        for (std::size_t entry = 0; entry < sample.size(); ++entry) {
          differences[t * n_features + sample.columns()[entry]] +=
              weight * (apply_transform(transform, sample.values()[entry]) - zero_count);
        }
      }
    }
    double* counts = &statistics.counts[chunk.index * class_stride];
    for (std::size_t t = 0; t < transforms.size(); ++t) {
      const double baseline = class_weight * apply_transform(transforms[t], 0);
      for (std::size_t index = t * n_features; index < (t + 1) * n_features; ++index)
        counts[index] += std::max(baseline + differences[index], 0.0);
    }
  });
}

LikelihoodTerm make_sparse_count_term(const FeatureLayout& layout,
                                      const std::vector<simd::CountTransform>& transforms,
                                      const CountStatistics& statistics) {
  const std::size_t n_features = layout.x.cols(), class_stride = transforms.size() * n_features;
  const std::size_t n_classes = statistics.log_probabilities.size() / class_stride;
  const Execution single_thread{/*n_jobs=*/1, /*check_cancellation=*/{}, /*progress=*/{}};
  parallel::Executor executor(single_thread);
  std::vector<linalg::SparseDenseProduct> products;
  products.reserve(transforms.size());
  std::vector<double> zero_row_scores(n_classes);
  for (std::size_t t = 0; t < transforms.size(); ++t) {
    const MatrixView log_probabilities(&statistics.log_probabilities[t * n_features],
                                       DType::float64, n_classes, n_features,
                                       std::ptrdiff_t(class_stride));
    products.emplace_back(executor, log_probabilities,
                          double(layout.x.rows()) * data::get_mean_row_nnz(layout.x));
    if (apply_transform(transforms[t], 0) == 0) continue;
    for (std::size_t c = 0; c < n_classes; ++c) {
      const double* row = log_probabilities.row<double>(c);
      zero_row_scores[c] += std::reduce(row, row + n_features);
    }
  }
  zero_row_scores.resize(products[0].padded_size());

  return [&layout, transforms, zero_row_scores, products = std::move(products)](
             data::RowTile& tile, const simd::ScoreTile& scores) {
    const data::RowSource rows(layout.x);
    data::SparseRow sample;
    std::vector<double> row_scores;
    for (std::size_t row = 0; row < tile.n_rows; ++row) {
      sample.read(rows, tile.first_row + row);
      layout.validate_sparse_values(sample.values(), sample.size());
      row_scores = zero_row_scores;
      double* differences = base::ensure_capacity(tile.scratch, sample.size());
      for (std::size_t t = 0; t < transforms.size(); ++t) {
        for (std::size_t entry = 0; entry < sample.size(); ++entry) {
          differences[entry] = apply_transform(transforms[t], sample.values()[entry]) -
                               apply_transform(transforms[t], 0);
        }
        products[t].add_dot_products(sample.columns(), differences, sample.size(),
                                     row_scores.data());
      }
      for (std::size_t c = 0; c < scores.n_classes; ++c)
        scores.data[c * simd::kRowTileSize + row] += row_scores[c];
    }
  };
}

}  // namespace mlx::classic::naive_bayes
