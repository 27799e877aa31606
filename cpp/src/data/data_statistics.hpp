// The first pass over an input matrix, which validates it and measures its range and variance.
#pragma once

#include "data/row_source.hpp"
#include "data/sample_weights.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::data {

/// Statistics of the elements of a RowSource, after its transform.
struct DataStatistics {
  double max_abs;          ///< The maximum absolute value.
  double min_nonzero_abs;  ///< The minimum nonzero absolute value, or infinity if there is none.
  double mean_variance;    ///< The mean of the weighted variances of the columns.
};

/// For training data. Throws InvalidArgument for NaN, infinity, and values or differences whose
/// squares overflow or underflow float64. `name` is the matrix's name in the message.
DataStatistics compute_data_statistics(parallel::Executor& executor, const RowSource& source,
                                       const SampleWeights& weights, const char* name = "X");

/// For prediction input. Throws InvalidArgument for NaN, infinity, and values whose squares may
/// overflow float64.
void check_query_rows(parallel::Executor& executor, const RowSource& source);

}  // namespace mlx::classic::data
