// The silhouette coefficient: the choice of algorithm, and those for precomputed and sparse input.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "algorithms/metrics/reproducible_sum.hpp"
#include "algorithms/metrics/silhouette_terms.hpp"
#include "base/checks.hpp"
#include "distance/inverted_index.hpp"
#include "distance/metric_rows.hpp"
#include "distance/precomputed_graph.hpp"
#include "mlx/classic/cluster_scores.hpp"

namespace mlx::classic {
namespace {

using metrics::Partition;
using metrics::SilhouetteTerms;

/// Sums row[columns[i]], bitwise independently of the order of `columns`.
template <class T>
double sum_row_entries(const T* row, const std::size_t* columns, std::size_t count,
                       double* scratch) {
  constexpr std::size_t kUnroll = 4;  // Independent maxima hide the latency of std::max.
  double maxima[kUnroll] = {};
  const auto gather_entry = [&](std::size_t i, double& maximum) {
    const double distance = row[columns[i]];
    scratch[i] = distance;
    maximum = std::max(maximum, distance);
  };
  std::size_t i = 0;
  for (; i + kUnroll <= count; i += kUnroll) {
    for (std::size_t lane = 0; lane < kUnroll; ++lane) gather_entry(i + lane, maxima[lane]);
  }
  for (; i < count; ++i) gather_entry(i, maxima[0]);
  const double sum =
      metrics::sum_nonnegative_terms(scratch, count, *std::max_element(maxima, maxima + kUnroll));
  base::check_argument(std::isfinite(sum),
                       "the sum of the precomputed distances in X overflows float64; rescale them");
  return sum;
}

/// The distances from sample i are row i of `x`, which need not be symmetric.
template <class T>
SilhouetteTerms compute_terms_from_precomputed(parallel::Executor& executor,
                                               const Partition& partition, MatrixView x) {
  const std::vector<std::size_t>& sample_indices = partition.sample_indices();
  for (const std::size_t i : sample_indices) {
    base::check_argument(
        x(i, i) <= 100 * std::numeric_limits<T>::epsilon(),
        "The precomputed distance matrix contains non-zero elements on the diagonal: got ", x(i, i),
        " at row ", i);
  }
  const std::size_t n = partition.n_points();
  SilhouetteTerms terms(n);
  parallel::PerWorker<base::Buffer<double>> scratch(executor);
  executor.for_each_chunk(parallel::ChunkSchedule(n, double(n)), [&](const parallel::Chunk& chunk) {
    double* buffer = base::ensure_capacity(scratch[chunk], n);
    for (std::size_t point = chunk.begin; point < chunk.end; ++point) {
      const T* row = x.row<T>(sample_indices[point]);
      for (std::size_t c = 0; c < partition.n_clusters(); ++c) {
        const data::IndexView members = partition.get_members(c);
        terms.add_cluster_sum(
            partition, point, c,
            sum_row_entries(row, &sample_indices[members[0]], members.size(), buffer));
      }
    }
  });
  return terms;
}

/// Computes each point's distances with one query of an inverted index of all points.
SilhouetteTerms compute_terms_from_sparse(parallel::Executor& executor, Partition& partition,
                                          MatrixView x, const Distance& distance) {
  const distance::MetricSpace space(executor, distance, x);
  distance::check_training_rows(executor, {x, space});
  partition.sort_members(executor, x, space.metric());
  const distance::MetricRows points(x, space, partition.sample_indices());
  const distance::InvertedIndex inverted_index(executor, points);
  const std::size_t n = partition.n_points();
  SilhouetteTerms terms(n);
  const parallel::ChunkSchedule schedule(n, inverted_index.query_ns() + 2 * double(n));
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    distance::InvertedIndex::Scanner scanner;
    base::Buffer<double> distances(n);
    for (std::size_t point = chunk.begin; point < chunk.end; ++point) {
      scanner.set_query(inverted_index, points, point);
      scanner.compute_all_distances(distances.data());
      for (std::size_t c = 0; c < partition.n_clusters(); ++c) {
        const data::IndexView members = partition.get_members(c);
        const double* begin = &distances[members[0]];
        terms.add_cluster_sum(partition, point, c, std::reduce(begin, begin + members.size()));
      }
    }
  });
  return terms;
}

/// May reorder the points within each cluster of `partition`.
SilhouetteTerms compute_silhouette_terms(parallel::Executor& executor, Partition& partition,
                                         MatrixView x, const Distance& distance) {
  base::check_argument(!distance::is_precomputed_graph(x, distance),
                       "the silhouette needs every distance, so X must be dense with "
                       "metric='precomputed', got a sparse matrix");
  if (x.is_sparse()) return compute_terms_from_sparse(executor, partition, x, distance);
  const distance::MetricSpace space(executor, partition.fit_metric(executor, x, distance).distance,
                                    x);
  if (space.metric() == Metric::precomputed) {
    return x.dtype() == DType::float32
               ? compute_terms_from_precomputed<float>(executor, partition, x)
               : compute_terms_from_precomputed<double>(executor, partition, x);
  }
  // The closed form is independent of the order of the points, and faster than sorting them.
  if (metrics::has_closed_form_silhouette(space.metric())) {
    return metrics::compute_terms_in_closed_form(executor, partition,
                                                 {x, space, partition.sample_indices()});
  }

  partition.sort_members(executor, x, space.metric());
  const distance::MetricRows points(x, space, partition.sample_indices());
  distance::PairwiseDistanceProvider pairwise_distances(executor, points);
  pairwise_distances.allow_rounding_error();
  if (auto terms =
          metrics::try_compute_terms_with_pruning(executor, partition, points, pairwise_distances))
    return std::move(*terms);
  return metrics::compute_terms_from_all_pairs(executor, partition, pairwise_distances,
                                               points.n_dims());
}

}  // namespace

std::vector<double> silhouette_samples(const MatrixView& x, LabelView labels,
                                       const Distance& distance, const Execution& execution) {
  Partition partition(x, labels);
  parallel::Executor executor(execution);
  const SilhouetteTerms terms = compute_silhouette_terms(executor, partition, x, distance);
  std::vector<double> coefficients(x.rows(), std::numeric_limits<double>::quiet_NaN());
  for (std::size_t point = 0; point < partition.n_points(); ++point) {
    const auto n_others = double(partition.get_cluster_size(partition.get_cluster(point)) - 1);
    const double a = terms.intra_cluster_sums[point] / n_others;
    const double b = terms.nearest_cluster_means[point];
    coefficients[partition.sample_indices()[point]] =
        n_others > 0 && a != b ? (b - a) / std::max(a, b) : 0;
  }
  return coefficients;
}

double silhouette_score(const MatrixView& x, LabelView labels, const Distance& distance,
                        const Execution& execution) {
  const metrics::SummationGrid grid(/*max_abs=*/1, x.rows());
  double high_sum = 0, low_sum = 0, n_clustered = 0;
  for (const double coefficient : silhouette_samples(x, labels, distance, execution)) {
    if (std::isnan(coefficient)) continue;
    grid.add_term(coefficient, high_sum, low_sum);
    ++n_clustered;
  }
  return (high_sum + low_sum) / n_clustered;
}

}  // namespace mlx::classic
