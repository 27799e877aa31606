// Cluster labels as a function argument, whichever integer type the clusterer stores them in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "mlx/classic/matrix.hpp"

namespace mlx::classic {

/// Borrowed labels of shape (n_samples,): a cluster index from 0, or -1 for noise. A vector or Span
/// of int32_t or int64_t converts to it implicitly, without a copy. The caller keeps the values
/// alive and unchanged.
class LabelView {
 public:
  /// Checks the range of `labels` in one pass.
  /// @throws InvalidArgument if a label is below -1 or above 2^31 - 2.
  LabelView(Span<std::int32_t> labels);
  /// @copydoc LabelView(Span<std::int32_t>)
  LabelView(Span<std::int64_t> labels);
  /// @copydoc LabelView(Span<std::int32_t>)
  template <class Allocator>
  LabelView(const std::vector<std::int32_t, Allocator>& labels)
      : LabelView(Span<std::int32_t>(labels)) {}
  /// @copydoc LabelView(Span<std::int32_t>)
  template <class Allocator>
  LabelView(const std::vector<std::int64_t, Allocator>& labels)
      : LabelView(Span<std::int64_t>(labels)) {}

  /// The number of samples.
  std::size_t size() const { return size_; }
  /// The largest label plus 1. A cluster with a lower index may be empty.
  std::size_t n_clusters() const { return n_clusters_; }
  /// Whether any label is -1.
  bool has_noise() const { return has_noise_; }
  /// The label of sample `index`.
  std::int32_t operator[](std::size_t index) const {
    return is_int64_ ? static_cast<std::int32_t>(static_cast<const std::int64_t*>(data_)[index])
                     : static_cast<const std::int32_t*>(data_)[index];
  }

 private:
  template <class Label>
  void scan_labels(Span<Label> labels);

  const void* data_;
  std::size_t size_;
  bool is_int64_;
  bool has_noise_ = false;
  std::size_t n_clusters_ = 0;
};

}  // namespace mlx::classic
