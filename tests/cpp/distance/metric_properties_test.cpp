#include "distance/metric_properties.hpp"

#include <gtest/gtest.h>

#include "mlx/classic/errors.hpp"

namespace mlx::classic {
namespace {

TEST(MetricProperties, NamesRoundTrip) {
  for (const distance::MetricProperties& expected : distance::kMetricProperties) {
    EXPECT_EQ(parse_metric(expected.name), expected.metric);
    EXPECT_EQ(to_string(expected.metric), expected.name);
  }
  EXPECT_EQ(parse_metric("cityblock"), Metric::manhattan);
}

TEST(MetricProperties, RejectsUnknownMetric) {
  EXPECT_THROW(parse_metric("taxicab"), InvalidArgument);
  EXPECT_THROW(to_string(static_cast<Metric>(255)), InvalidArgument);
}

}  // namespace
}  // namespace mlx::classic
