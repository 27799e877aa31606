// The tie rule of the library: among equal values, the lowest index is first.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>

namespace mlx::classic::base {

/// Whether (value, index) is before the other pair in ascending order of value. False for NaN.
template <class Value, class Index>
constexpr bool precedes_ascending(Value value, Index index, Value other_value, Index other_index) {
  return value < other_value || (value == other_value && index < other_index);
}

/// Whether (value, index) is before the other pair in descending order of value. False for NaN.
template <class Value, class Index>
constexpr bool precedes_descending(Value value, Index index, Value other_value, Index other_index) {
  return value > other_value || (value == other_value && index < other_index);
}

/// The lowest index of the minimum of `count` values.
template <class T>
std::size_t find_argmin(const T* values, std::size_t count) {
  return std::min_element(values, values + count) - values;
}

/// The lowest index of the maximum of `count` values.
template <class T>
std::size_t find_argmax(const T* values, std::size_t count) {
  return std::max_element(values, values + count) - values;
}

template <class Container>
std::size_t find_argmin(const Container& values) {
  return find_argmin(std::data(values), std::size(values));
}

template <class Container>
std::size_t find_argmax(const Container& values) {
  return find_argmax(std::data(values), std::size(values));
}

}  // namespace mlx::classic::base
