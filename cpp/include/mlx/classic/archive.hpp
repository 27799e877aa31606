// Saving and loading models. docs/model-files.md specifies the file format.
//
// A `Model` type has three members, which serve files, pickling and Python's fitted attributes:
// - `kind`, a static string that identifies the type in a file.
// - `fields(model, visit)`, a static function that calls `visit(name, member)` for each member.
// - `validate()`, which throws InvalidArgument unless the members are consistent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "mlx/classic/errors.hpp"
#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"

namespace mlx::classic {

/// A set of named, typed fields, which serializes to a versioned and checksummed byte sequence.
/// Most programs need only save and load.
class Archive {
 public:
  /// The format that this release writes. Older formats are migrated to it when they are read.
  static constexpr std::uint32_t kFormatVersion = 2;

  /// Receives consecutive blocks of serialized bytes.
  using ByteSink = std::function<void(std::string_view)>;

  /// A row-major array of shape (rows, cols). A vector has one column, and a scalar one element.
  struct Field {
    /// The element type: 'f' float, 'd' double, 'i' int32_t, 'q' int64_t or 's' char.
    char type;
    /// The number of rows.
    std::uint64_t rows;
    /// The number of columns.
    std::uint64_t cols;
    /// The first element.
    const char* data;
    /// The distance between consecutive rows, in bytes.
    std::ptrdiff_t row_stride;
    /// Keeps `data` alive. Null if `data` is borrowed.
    std::shared_ptr<void> owner;
  };

  /// An archive with no fields, for a model of type `kind`.
  explicit Archive(std::string kind) : kind_(std::move(kind)) {}

  /// Parses a serialized archive.
  /// @param bytes A result of to_bytes, or the contents of a model file.
  /// @param execution Cancellation.
  /// @return The archive, migrated to kFormatVersion. It does not borrow `bytes`.
  /// @throws InvalidArchive if `bytes` is corrupted, truncated or in a newer format.
  /// @throws InsufficientMemory if a field exceeds the memory limit.
  static Archive from_bytes(std::string_view bytes, const Execution& execution = {});

  /// Parses a file, as from_bytes does, without loading a second copy into memory.
  /// @param path The model file.
  /// @param execution Cancellation.
  /// @return The archive, migrated to kFormatVersion.
  /// @throws std::filesystem::filesystem_error if the file cannot be read. See also from_bytes.
  static Archive read(const std::filesystem::path& path, const Execution& execution = {});

  /// The serialized archive, in one string.
  std::string to_bytes() const;
  /// The size of the serialized archive.
  std::size_t get_byte_count() const;

  /// Serializes the archive in blocks.
  /// @param sink Receives get_byte_count() bytes in total.
  /// @param execution Cancellation.
  void serialize(const ByteSink& sink, const Execution& execution = {}) const;

  /// Serializes the archive to a file.
  /// @param path It is replaced atomically: a failed or canceled call leaves the old file intact.
  /// @param execution Cancellation.
  /// @throws std::filesystem::filesystem_error if the file cannot be written.
  void write(const std::filesystem::path& path, const Execution& execution = {}) const;

  /// The type of the stored model, such as "cluster.KMeans".
  const std::string& kind() const { return kind_; }
  /// Checks the type of the stored model.
  /// @throws InvalidArchive unless kind() equals `expected_kind`.
  void check_kind(std::string_view expected_kind) const;
  /// The format version that the archive was read from, before migration.
  std::uint32_t get_source_version() const { return source_version_; }

  /// Whether there is a field `name`.
  bool contains(const std::string& name) const { return fields_.count(name) > 0; }

  /// Adds or replaces a field.
  /// @tparam T bool, int64_t, double, Metric, string, Matrix, or a vector of int32_t, int64_t or
  ///   double.
  /// @param name The field's name, in printable ASCII.
  /// @param value It is copied. A Matrix shares its elements.
  template <class T>
  void put(const std::string& name, const T& value);
  /// As put, but borrows the elements of a vector or string, which must outlive the archive.
  template <class T>
  void put_view(const std::string& name, const T& value);

  /// Reads a field.
  /// @param name The field's name.
  /// @param[out] value Receives the field. T is one of the types that put accepts.
  /// @throws InvalidArchive if the field is missing, or does not hold a T.
  template <class T>
  void get(const std::string& name, T& value) const;

  /// Removes the field `name`, if there is one, and releases its memory.
  void erase(const std::string& name) { fields_.erase(name); }

 private:
  class Parser;

  std::string kind_;
  std::map<std::string, Field> fields_;
  std::uint32_t source_version_ = kFormatVersion;
};

/// Whether T is stored as an int64_t. That is true of every enum but Metric, which is stored by
/// name.
template <class T>
constexpr bool kIsStoredAsInteger =
    std::is_enum_v<std::decay_t<T>> && !std::is_same_v<std::decay_t<T>, Metric>;

/// Whether T is a vector of an enum whose underlying type is char, and so is stored as a string.
template <class T, class = void>
inline constexpr bool kIsStoredAsString = false;
template <class Enum>
inline constexpr bool kIsStoredAsString<std::vector<Enum>, std::enable_if_t<std::is_enum_v<Enum>>> =
    std::is_same_v<std::underlying_type_t<Enum>, char>;

/// Converts a model to an archive.
/// @param model A fitted model. It must outlive the archive, which borrows its arrays.
/// @return An archive with each of the model's fields.
/// @throws InvalidArgument if `model.validate()` fails.
template <class Model>
Archive to_archive(const Model& model) {
  model.validate();
  Archive archive(Model::kind);
  Model::fields(model, [&](const char* name, const auto& value) {
    if constexpr (kIsStoredAsInteger<decltype(value)>) {
      archive.put(name, static_cast<std::int64_t>(value));
    } else if constexpr (kIsStoredAsString<std::decay_t<decltype(value)>>) {
      archive.put(name, std::string(reinterpret_cast<const char*>(value.data()), value.size()));
    } else {
      archive.put_view(name, value);
    }
  });
  return archive;
}

/// Deleted, because the archive would borrow the arrays of a temporary.
template <class Model>
Archive to_archive(const Model&&) = delete;

/// Converts an archive to a model.
/// @param archive An archive of kind `Model::kind`. Each field is released once it is read, so if
/// the archive is moved in, the peak memory is the model's plus that of its largest vector.
/// @return The validated model.
/// @throws InvalidArchive if the kind differs, or the fields are missing or inconsistent.
template <class Model>
Model from_archive(Archive archive) {
  archive.check_kind(Model::kind);
  Model model;
  Model::fields(model, [&](const char* name, auto& value) {
    using Value = std::decay_t<decltype(value)>;
    if constexpr (kIsStoredAsInteger<Value>) {
      std::int64_t stored_value = 0;
      archive.get(name, stored_value);
      value = static_cast<Value>(stored_value);
      // The cast could wrap around to a valid enumerator, which `validate` would accept.
      if (static_cast<std::int64_t>(value) != stored_value)
        throw InvalidArchive(std::string("the saved model's field '") + name +
                             "' must be an enumerator, got " + std::to_string(stored_value));
    } else if constexpr (kIsStoredAsString<Value>) {
      std::string codes;
      archive.get(name, codes);
      value.clear();
      for (const char code : codes) value.push_back(static_cast<typename Value::value_type>(code));
    } else {
      archive.get(name, value);
    }
    archive.erase(name);
  });
  try {
    model.validate();
  } catch (const InvalidArgument& error) {
    throw InvalidArchive(std::string("the saved model is inconsistent: ") + error.what());
  }
  return model;
}

/// Saves a model to a file, which Python's `mlx.classic.load` can also read.
/// @param model A fitted model.
/// @param path It is replaced atomically: a failed or canceled call leaves the old file intact.
/// @param execution Cancellation.
/// @throws InvalidArgument if `model.validate()` fails.
/// @throws std::filesystem::filesystem_error if the file cannot be written.
template <class Model>
void save(const Model& model, const std::filesystem::path& path, const Execution& execution = {}) {
  to_archive(model).write(path, execution);
}

/// Loads a model from a file.
/// @param path A file from save or from Python's `mlx.classic.save`, of this or an older release.
/// @param execution Cancellation.
/// @return The validated model.
/// @throws InvalidArchive if the file is corrupted, in a newer format, or holds another kind of
/// model.
/// @throws InsufficientMemory if a field exceeds the memory limit.
/// @throws std::filesystem::filesystem_error if the file cannot be read.
template <class Model>
Model load(const std::filesystem::path& path, const Execution& execution = {}) {
  return from_archive<Model>(Archive::read(path, execution));
}

}  // namespace mlx::classic
