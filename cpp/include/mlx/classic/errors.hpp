// The exceptions that the library throws. It never prints and never aborts.
#pragma once

#include <stdexcept>

namespace mlx::classic {

/// Invalid data or an invalid option. The message names the parameter and its value, or the row and
/// column of the invalid element.
class InvalidArgument : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A saved model that is corrupted, truncated, of another kind, or in a newer format.
class InvalidArchive : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// An array that would exceed the memory of the machine or container. It is thrown before the array
/// is allocated, and its message gives the required size and an alternative.
class InsufficientMemory : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace mlx::classic
