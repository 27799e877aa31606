// The byte format of docs/model-files.md, streamed in blocks so that a call can be canceled and
// needs no second copy of the model.
#include <algorithm>

#include "base/buffer.hpp"
#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "io/crc32.hpp"
#include "io/file_io.hpp"
#include "io/migrations.hpp"
#include "mlx/classic/archive.hpp"
#include "parallel/executor.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "model files are little-endian");

namespace mlx::classic {
namespace {

/// The file signature. As in PNG, its non-ASCII byte and line ending detect a text-mode transfer.
constexpr std::string_view kMagic = "\x89MLXC\r\n\x1a";
constexpr std::size_t kBlockBytes = 256 << 10;
using Checksum = std::uint32_t;

/// Returns the bytes per element for a type code: s (char), f (float32), i (int32), d (float64) or
/// q (int64).
std::size_t get_element_size(char type) {
  if (type == 's') return 1;
  if (type == 'f' || type == 'i') return 4;
  base::check_argument<InvalidArchive>(type == 'd' || type == 'q',
                                       "the saved model has the field type code ", int(type),
                                       ", expected that of s, f, i, d or q");
  return 8;
}

template <class T>
std::string_view view_bytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Calls emit(bytes) for everything that precedes the checksum.
template <class Emit>
void emit_body(const std::string& kind, const std::map<std::string, Archive::Field>& fields,
               const Emit& emit) {
  const auto emit_name = [&](const std::string& name) {
    emit(view_bytes(static_cast<std::uint32_t>(name.size())));
    emit(name);
  };
  emit(kMagic);
  emit(view_bytes(Archive::kFormatVersion));
  emit_name(kind);
  for (const auto& [name, field] : fields) {
    emit_name(name);
    emit(view_bytes(field.type));
    emit(view_bytes(field.rows));
    emit(view_bytes(field.cols));
    const std::size_t row_bytes = field.cols * get_element_size(field.type);
    if (field.row_stride == std::ptrdiff_t(row_bytes)) {
      emit({field.data, field.rows * row_bytes});
    } else {
      for (std::size_t row = 0; row < field.rows; ++row)
        emit({field.data + std::ptrdiff_t(row) * field.row_stride, row_bytes});
    }
  }
}

}  // namespace

/// Parses one archive. No allocation exceeds the number of bytes that remain in the source.
class Archive::Parser {
 public:
  /// Reads up to `size` bytes into `buffer`, and returns the number of bytes read.
  using ByteSource = std::function<std::size_t(char* buffer, std::size_t size)>;

  Parser(ByteSource source, std::uint64_t byte_count, const Execution& execution)
      : source_(std::move(source)),
        remaining_bytes_(byte_count - std::min<std::uint64_t>(byte_count, sizeof(Checksum))),
        executor_(execution) {}

  Archive parse_archive() {
    std::string magic(kMagic.size(), '\0');
    magic.resize(source_(magic.data(), magic.size()));
    base::check_argument<InvalidArchive>(magic == kMagic, "this is not a saved mlx-classic model");
    remaining_bytes_ -= std::min<std::uint64_t>(remaining_bytes_, magic.size());
    checksum_ = io::crc32(magic);
    Archive archive(/*kind=*/"");
    try {
      parse_body(archive);
    } catch (const InvalidArchive&) {
      verify_checksum();  // a checksum mismatch is the more useful error
      throw;
    }
    verify_checksum();
    io::migrate_archive(archive);
    return archive;
  }

 private:
  void parse_body(Archive& archive) {
    const auto version = archive.source_version_ = read_scalar<std::uint32_t>();
    base::check_argument<InvalidArchive>(
        version >= 1 && version <= kFormatVersion, "the saved model has format version ", version,
        ", but this release reads versions 1 to ", kFormatVersion, "; upgrade mlx-classic");
    archive.kind_ = read_name();
    while (remaining_bytes_ > 0) {
      Field& field = archive.fields_[read_name()];
      field.type = read_scalar<char>();
      field.rows = read_scalar<std::uint64_t>();
      field.cols = read_scalar<std::uint64_t>();
      const std::size_t element_size = get_element_size(field.type);
      check_remaining_bytes(field.rows, field.cols, element_size);
      const std::size_t byte_count = field.rows * field.cols * element_size;
      base::check_memory_limit(double(byte_count), "the saved model",
                               "load it on a larger machine");
      field.owner.reset(base::allocate_bytes(byte_count), base::free_bytes);
      field.data = static_cast<const char*>(field.owner.get());
      field.row_stride = std::ptrdiff_t(field.cols * element_size);
      read_bytes(static_cast<char*>(field.owner.get()), byte_count);
    }
  }

  /// Requires the unread bytes to hold a matrix of shape (rows, cols).
  void check_remaining_bytes(std::uint64_t rows, std::uint64_t cols = 1,
                             std::size_t element_size = 1) const {
    // An empty matrix has no bytes that would bound its other dimension.
    const bool is_in_bounds = rows == 0 || cols == 0
                                  ? (rows | cols) <= INT32_MAX
                                  : rows <= remaining_bytes_ / element_size / cols;
    base::check_argument<InvalidArchive>(is_in_bounds, "the saved model is truncated");
  }

  void read_bytes(char* buffer, std::size_t size) {
    check_remaining_bytes(size);
    for (std::size_t offset = 0; offset < size; offset += kBlockBytes) {
      const std::size_t block_size = std::min(kBlockBytes, size - offset);
      base::check_argument<InvalidArchive>(source_(buffer + offset, block_size) == block_size,
                                           "the saved model is truncated");
      checksum_ = io::crc32({buffer + offset, block_size}, checksum_);
      remaining_bytes_ -= block_size;
      executor_.check_cancellation();
    }
  }

  template <class T>
  T read_scalar() {
    T value{};
    read_bytes(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  /// Names appear in error messages, so they must be printable.
  std::string read_name() {
    const auto length = read_scalar<std::uint32_t>();
    check_remaining_bytes(length);
    std::string name(length, '\0');
    read_bytes(name.data(), length);
    for (const char character : name)
      base::check_argument<InvalidArchive>(character >= ' ' && character <= '~',
                                           "the saved model has a name with the unprintable byte ",
                                           int(static_cast<unsigned char>(character)));
    return name;
  }

  /// Reads the rest of the body, and compares its checksum with the stored one.
  void verify_checksum() {
    std::string block(std::min<std::uint64_t>(remaining_bytes_, kBlockBytes), '\0');
    while (remaining_bytes_ > 0)
      read_bytes(block.data(), std::min<std::uint64_t>(remaining_bytes_, block.size()));
    Checksum stored_checksum = 0;
    base::check_argument<InvalidArchive>(
        source_(reinterpret_cast<char*>(&stored_checksum), sizeof(Checksum)) == sizeof(Checksum) &&
            stored_checksum == checksum_,
        "the saved model is damaged or truncated: its checksum does not match");
  }

  ByteSource source_;
  /// Unread bytes before the checksum.
  std::uint64_t remaining_bytes_;
  Checksum checksum_ = 0;
  parallel::Executor executor_;
};

void Archive::serialize(const ByteSink& sink, const Execution& execution) const {
  parallel::Executor executor(execution);
  Checksum checksum = 0;
  // The checksum and the sink read the same copy, so they agree even if another thread writes to a
  // borrowed array.
  std::string block;
  const auto flush_block = [&] {
    checksum = io::crc32(block, checksum);
    sink(block);
    block.clear();
    executor.check_cancellation();
  };
  emit_body(kind_, fields_, [&](std::string_view bytes) {
    while (!bytes.empty()) {
      const std::string_view part = bytes.substr(0, kBlockBytes - block.size());
      block += part;
      bytes.remove_prefix(part.size());
      if (block.size() == kBlockBytes) flush_block();
    }
  });
  flush_block();
  sink(view_bytes(checksum));
}

std::size_t Archive::get_byte_count() const {
  std::size_t byte_count = sizeof(Checksum);
  emit_body(kind_, fields_, [&](std::string_view bytes) { byte_count += bytes.size(); });
  return byte_count;
}

std::string Archive::to_bytes() const {
  std::string bytes;
  bytes.reserve(get_byte_count());
  serialize([&](std::string_view block) { bytes += block; });
  return bytes;
}

Archive Archive::from_bytes(std::string_view bytes, const Execution& execution) {
  const auto source = [&](char* buffer, std::size_t size) {
    const std::size_t copied = bytes.copy(buffer, size);
    bytes.remove_prefix(copied);
    return copied;
  };
  return Parser(source, bytes.size(), execution).parse_archive();
}

Archive Archive::read(const std::filesystem::path& path, const Execution& execution) {
  io::InputFile file(path);
  const auto source = [&](char* buffer, std::size_t size) { return file.read(buffer, size); };
  return Parser(source, file.size(), execution).parse_archive();
}

void Archive::write(const std::filesystem::path& path, const Execution& execution) const {
  io::AtomicOutputFile file(path);
  serialize([&](std::string_view block) { file.write(block); }, execution);
  file.commit();
}

}  // namespace mlx::classic
