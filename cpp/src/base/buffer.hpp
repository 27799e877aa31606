// Aligned, uninitialized arrays for hot loops.
#pragma once

#include <cstddef>
#include <limits>
#include <new>
#include <utility>
#include <vector>

namespace mlx::classic::base {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Allocates memory that is aligned to a cache line. Large blocks use huge pages, because the page
/// faults of small pages cost as much as one pass over the data.
void* allocate_bytes(std::size_t byte_count);
/// Frees a result of allocate_bytes.
void free_bytes(void* memory) noexcept;
/// Asks Linux to back the whole huge pages within the range with transparent huge pages.
void advise_huge_pages(void* memory, std::size_t byte_count);

/// Allocates with allocate_bytes, and default-initializes elements instead of zeroing them.
template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_bytes(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*count*/) { free_bytes(static_cast<void*>(memory)); }
  template <class U>
  void construct(U* element) {
    ::new (static_cast<void*>(element)) U;
  }

  bool operator==(const BufferAllocator& /*other*/) const { return true; }
  bool operator!=(const BufferAllocator& /*other*/) const { return false; }
};

/// A vector whose new elements are uninitialized, so that each page is first touched by the thread
/// that fills it.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

/// Returns `count` zeros on huge pages, for a result that the public API returns as a std::vector.
template <class T>
std::vector<T> make_large_vector(std::size_t count) {
  std::vector<T> values;
  values.reserve(count);
  advise_huge_pages(values.data(), count * sizeof(T));
  values.resize(count);
  return values;
}

/// Grows `scratch` to at least `count` elements and returns its data. Growing discards the
/// contents.
template <class T>
T* ensure_capacity(Buffer<T>& scratch, std::size_t count) {
  // 25% extra capacity avoids a reallocation at each small increase of `count`.
  if (scratch.size() < count) scratch = Buffer<T>(count + count / 4);
  return scratch.data();
}

constexpr std::size_t ceil_div(std::size_t dividend, std::size_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace mlx::classic::base
