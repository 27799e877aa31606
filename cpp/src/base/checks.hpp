// Argument checks. A message is the concatenation of `parts`, which are strings and numbers, and is
// formatted only if the check fails. `name` is the checked parameter's name in the message.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "mlx/classic/errors.hpp"

namespace mlx::classic::base {

/// Type-erased, so that the formatting code is compiled once and not for every check.
using MessagePart = std::variant<std::string_view, char, std::int64_t, std::uint64_t, double>;

template <class T>
MessagePart to_message_part(const T& value) {
  if constexpr (std::is_same_v<T, char>) {
    return MessagePart(std::in_place_type<char>, value);
  } else if constexpr (std::is_integral_v<T>) {
    using Integer = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    return MessagePart(std::in_place_type<Integer>, value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return MessagePart(std::in_place_type<double>, value);
  } else {
    return MessagePart(std::in_place_type<std::string_view>, value);
  }
}

std::string join_message_parts(std::initializer_list<MessagePart> parts);

template <class... Parts>
std::string format_message(const Parts&... parts) {
  return join_message_parts({to_message_part(parts)...});
}

template <class Error = InvalidArgument, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void throw_error(const Parts&... parts) {
  throw Error(format_message(parts...));
}

template <class Error = InvalidArgument, class... Parts>
void check_argument(bool condition, const Parts&... parts) {
  if (!condition) throw_error<Error>(parts...);
}

/// Requires `value` >= `min_value`, and so rejects NaN.
template <class T, class Bound>
void check_at_least(const char* name, T value, Bound min_value) {
  check_argument(value >= static_cast<T>(min_value), name, " must be at least ", min_value,
                 ", got ", value);
}

inline void check_finite_at_least(const char* name, double value, double min_value) {
  check_at_least(name, value, min_value);
  check_argument(std::isfinite(value), name, " must be finite, got ", value);
}

inline void check_size(const char* name, std::size_t size, std::size_t expected_size) {
  check_argument(size == expected_size, name, " must have ", expected_size, " elements, got ",
                 size);
}

/// Requires each element of `indices` to be in [begin, end).
template <class Indices>
void check_indices(const char* name, const Indices& indices, std::size_t end,
                   std::int64_t begin = 0) {
  for (const std::int64_t index : indices) {
    check_argument(index >= begin && index < static_cast<std::int64_t>(end), name, " contains ",
                   index, ", expected values in [", begin, ", ", end, ")");
  }
}

}  // namespace mlx::classic::base
