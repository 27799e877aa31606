#include "data/validation.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "datasets.hpp"
#include "matrix_layouts.hpp"
#include "simd/statistics.hpp"

namespace mlx::classic {
namespace {

/// Returns the message of the InvalidArgument that `call` throws, or "" if it does not throw.
template <class Call>
std::string capture_error_message(const Call& call) {
  try {
    call();
  } catch (const InvalidArgument& error) {
    return error.what();
  }
  return {};
}

bool reference_accepts_value(const data::ValuePolicy& policy, double value) {
  if (std::isnan(value)) return policy.nan != data::NanPolicy::error;
  if (std::abs(value) > policy.max_abs) return false;
  if (policy.domain == data::ValueDomain::binary) return value == 0 || value == 1;
  return policy.domain == data::ValueDomain::real || value >= 0;
}

/// `x` must hold `value` at row 4200, column 2, and no invalid value before that.
void expect_first_invalid_value(parallel::Executor& executor, MatrixView x,
                                const data::ValuePolicy& policy, double value) {
  const std::string actual =
      capture_error_message([&] { data::check_values(executor, x, policy); });
  const bool is_valid = reference_accepts_value(policy, value);
  EXPECT_EQ(data::is_valid_row(x, 4200, policy), is_valid) << value;
  if (is_valid) {
    EXPECT_EQ(actual, "");
    return;
  }
  EXPECT_NE(actual.find("at row 4200, column 2"), std::string::npos) << value << ": " << actual;
  EXPECT_EQ(capture_error_message([&] { data::throw_first_invalid_value(x, policy); }), actual);
}

TEST(Validation, ReportsFirstInvalidValueInEveryLayout) {
  // The members are {nan, max_abs, domain}.
  const data::ValuePolicy policies[] = {
      {},
      {data::NanPolicy::missing},
      {data::NanPolicy::missing_partial, 100},
      {data::NanPolicy::error, base::kInfinity, data::ValueDomain::distance},
      {data::NanPolicy::missing, 100, data::ValueDomain::count},
      {data::NanPolicy::error, 100, data::ValueDomain::binary}};
  TestExecution threads;
  data::DenseMatrix values(8300, 3);
  for (std::size_t i = 0; i < values.rows(); ++i) values[i][i % 3] = 1;
  for (const double value :
       {1.0, 0.5, -1.0, 100.0, 101.0, base::kInfinity, -base::kInfinity, std::nan("")}) {
    values[4200][2] = values[8299][0] = value;
    for (const Matrix& x : make_all_layouts(values)) {
      for (const data::ValuePolicy& policy : policies)
        expect_first_invalid_value(threads.executor, x, policy, value);
    }
  }
}

TEST(Validation, RangeSummaryAgreesWithValues) {
  for (const data::ValueDomain domain :
       {data::ValueDomain::real, data::ValueDomain::count, data::ValueDomain::binary}) {
    for (const data::NanPolicy nan : {data::NanPolicy::error, data::NanPolicy::missing}) {
      for (const double value : {0.0, 1.0, 0.5, 2.0, -1.0, 1e200, -base::kInfinity, std::nan("")}) {
        const data::ValuePolicy policy{nan, data::kMaxAbsValue, domain};
        const double* row = &value;
        EXPECT_EQ(policy.accepts_range(simd::get_statistics_kernels().compute_range(
                      {&row, /*n_rows=*/1, /*first_col=*/0, /*n_cols=*/1})),
                  reference_accepts_value(policy, value));
      }
    }
  }
}

TEST(Validation, MessageNamesMatrixPositionAndValue) {
  const auto get_message = [](double value, data::ValueDomain domain = data::ValueDomain::real) {
    return capture_error_message([&] {
      data::check_value("Y", /*row=*/3, /*column=*/1, value,
                        {data::NanPolicy::error, data::kMaxAbsValue, domain});
    });
  };
  EXPECT_EQ(get_message(std::nan("")), "Y contains NaN at row 3, column 1");
  EXPECT_EQ(get_message(-base::kInfinity), "Y contains infinity at row 3, column 1");
  EXPECT_EQ(get_message(1e200),
            "Y contains 1e+200 at row 3, column 1, which is too large for its square to fit in "
            "float64; rescale it to below 1e+140");
  EXPECT_EQ(get_message(-2, data::ValueDomain::distance),
            "Y contains a negative distance at row 3, column 1: expected at least 0, got -2");
  EXPECT_EQ(get_message(-2, data::ValueDomain::count),
            "Y contains -2 at row 3, column 1. Negative values in data passed to this model are "
            "not counts or categories");
  EXPECT_EQ(get_message(0.5, data::ValueDomain::binary),
            "Y contains 0.5 at row 3, column 1, which must be 0 or 1");
}

TEST(Validation, RejectsAllNanRowOnlyWithMissingPartialPolicy) {
  data::DenseMatrix values(3, 2);
  values[0][0] = values[2][0] = values[2][1] = std::nan("");
  TestExecution threads;
  for (const Matrix& x : make_all_layouts(values)) {
    EXPECT_NO_THROW(data::check_values(threads.executor, x, {data::NanPolicy::missing}));
    EXPECT_EQ(capture_error_message([&] { data::check_max_abs(threads.executor, x); }),
              "X contains only NaN at row 2");
  }
}

TEST(Validation, AppliesPolicyOfEachColumn) {
  const double values[] = {-1, 0, -1, -2};
  const auto get_policy = [](std::size_t column) {
    return data::ValuePolicy{data::NanPolicy::error, /*max_abs=*/100,
                             column == 0 ? data::ValueDomain::real : data::ValueDomain::count};
  };
  const std::string actual =
      capture_error_message([&] { data::throw_first_invalid_value({values, 2, 2}, get_policy); });
  EXPECT_EQ(actual.find("X contains -2 at row 1, column 1"), 0U) << actual;
}

}  // namespace
}  // namespace mlx::classic
