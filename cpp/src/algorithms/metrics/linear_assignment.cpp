#include "algorithms/metrics/linear_assignment.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace mlx::classic::metrics {

std::vector<std::int64_t> solve_max_weight_assignment(parallel::Executor& executor,
                                                      const data::DenseMatrix& weights) {
  constexpr std::int64_t kUnassigned = -1;
  const std::size_t n_rows = weights.rows(), n_columns = weights.cols();
  std::vector<std::int64_t> row_to_column(n_rows, kUnassigned),
      column_to_row(n_columns, kUnassigned), predecessor_rows(n_columns);
  // The dual variables keep each reduced cost, -weights[i][j] - row_duals[i] - column_duals[j],
  // non-negative.
  std::vector<double> row_duals(n_rows), column_duals(n_columns), path_costs;
  std::vector<std::size_t> columns(n_columns);

  for (std::size_t source_row = 0; source_row < n_rows; ++source_row) {
    // Dijkstra's search for an unassigned column. The first n_visited of `columns` are final.
    path_costs.assign(n_columns, std::numeric_limits<double>::infinity());
    std::iota(columns.begin(), columns.end(), 0);
    std::size_t n_visited = 0;
    double current_cost = 0;
    for (auto row = static_cast<std::int64_t>(source_row); row != kUnassigned;
         row = column_to_row[columns[n_visited++]]) {
      std::size_t best = n_visited;
      for (std::size_t i = n_visited; i < n_columns; ++i) {
        const std::size_t column = columns[i];
        const double cost_via_row =
            current_cost - weights[row][column] - row_duals[row] - column_duals[column];
        if (cost_via_row < path_costs[column]) {
          path_costs[column] = cost_via_row;
          predecessor_rows[column] = row;
        }
        // Ties go to an unassigned column, which ends the search.
        const double min_cost = path_costs[columns[best]];
        if (path_costs[column] < min_cost ||
            (path_costs[column] == min_cost && column_to_row[columns[best]] != kUnassigned))
          best = i;
      }
      std::swap(columns[n_visited], columns[best]);
      current_cost = path_costs[columns[n_visited]];
      executor.check_cancellation();
    }

    // Update the dual variables, so that the reduced costs along the shortest path become 0.
    row_duals[source_row] += current_cost;
    for (std::size_t i = 0; i + 1 < n_visited; ++i) {
      const double slack = current_cost - path_costs[columns[i]];
      row_duals[column_to_row[columns[i]]] += slack;
      column_duals[columns[i]] -= slack;
    }

    // Augment along the shortest path.
    for (auto column = static_cast<std::int64_t>(columns[n_visited - 1]); column != kUnassigned;) {
      column_to_row[column] = predecessor_rows[column];
      std::swap(column, row_to_column[column_to_row[column]]);
    }
  }
  return row_to_column;
}

}  // namespace mlx::classic::metrics
