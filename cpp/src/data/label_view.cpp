#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "base/checks.hpp"
#include "mlx/classic/labels.hpp"

namespace mlx::classic {

template <class Label>
void LabelView::scan_labels(Span<Label> labels) {
  // As an unsigned value, label + 1 is 0 for noise and exceeds kMaxClusters for an invalid label.
  using Unsigned = std::make_unsigned_t<Label>;
  constexpr Unsigned kMaxClusters = INT32_MAX;
  Unsigned cluster_count = 0;
  Label combined_bits = 0;
  for (const Label label : labels) {
    cluster_count = std::max<Unsigned>(cluster_count, Unsigned(label) + 1);
    combined_bits |= label;
  }
  if (cluster_count > kMaxClusters) {
    const Label* invalid = std::find_if(labels.begin(), labels.end(), [](Label label) {
      return Unsigned(label) + 1 > kMaxClusters;
    });
    base::throw_error("labels must be from -1 (noise) to ", kMaxClusters - 1, ", got ", *invalid,
                      " at index ", invalid - labels.begin());
  }
  n_clusters_ = cluster_count;
  // Only the noise label, -1, sets the sign bit.
  has_noise_ = combined_bits < 0;
}

LabelView::LabelView(Span<std::int32_t> labels)
    : data_(labels.data()), size_(labels.size()), is_int64_(false) {
  scan_labels(labels);
}

LabelView::LabelView(Span<std::int64_t> labels)
    : data_(labels.data()), size_(labels.size()), is_int64_(true) {
  scan_labels(labels);
}

}  // namespace mlx::classic
