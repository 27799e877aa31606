// Streaming file input and output. Failures throw std::filesystem::filesystem_error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace mlx::classic::io {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using FileHandle = std::unique_ptr<std::FILE, FileCloser>;

class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  /// The size in bytes of the open file, even if another file has since been renamed to its path.
  std::uint64_t size() const { return size_; }
  /// Returns the number of bytes read, which is below `byte_count` only at the end of the file.
  std::size_t read(char* buffer, std::size_t byte_count);

 private:
  std::filesystem::path path_;
  FileHandle file_;
  std::uint64_t size_ = 0;
};

/// Writes to a temporary file, which `commit` renames to the path. Readers see the old contents or
/// the new, even after a crash. An existing file keeps its permissions and, where the process may
/// set them, its owner and group. If the path is a symbolic link, its target is replaced.
class AtomicOutputFile {
 public:
  explicit AtomicOutputFile(std::filesystem::path path);
  AtomicOutputFile(const AtomicOutputFile&) = delete;
  AtomicOutputFile& operator=(const AtomicOutputFile&) = delete;
  /// Removes the temporary file, unless it was committed.
  ~AtomicOutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  void sync_file();

  std::filesystem::path path_, target_path_, temporary_path_;
  FileHandle file_;
  std::size_t unsynced_bytes_ = 0;
};

}  // namespace mlx::classic::io
