#include "io/file_io.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#ifdef _WIN32
#include <io.h>
#else
#include <fcntl.h>
#include <unistd.h>
#endif

namespace mlx::classic::io {
namespace {

namespace fs = std::filesystem;

/// A sync cannot be canceled, so each covers a bounded number of bytes.
constexpr std::size_t kMaxUnsyncedBytes = 16 << 20;

#ifdef _WIN32
FileHandle open_file(const fs::path& path, const char* mode) {
  return FileHandle(_wfopen(path.c_str(), fs::path(mode).c_str()));
}
std::int64_t get_file_size(std::FILE* file) { return _filelengthi64(_fileno(file)); }
bool sync_to_disk(std::FILE* file) { return _commit(_fileno(file)) == 0; }
void sync_directory(const fs::path& /*directory*/) {}
void copy_owner(const fs::path& /*source*/, std::FILE* /*file*/) {}
#else
FileHandle open_file(const fs::path& path, const char* mode) {
  return FileHandle(std::fopen(path.c_str(), mode));
}

std::int64_t get_file_size(std::FILE* file) {
  struct stat status{};
  return fstat(fileno(file), &status) == 0 ? status.st_size : -1;
}

bool sync_to_disk(std::FILE* file) { return fsync(fileno(file)) == 0; }

/// Makes a rename durable. A write-only directory and some file systems do not allow it.
void sync_directory(const fs::path& directory) {
  const int descriptor = open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

/// Gives `file` the group and owner of `source`, where permitted. They are set separately, because
/// an unprivileged process may set the group but not the owner. An id of -1 is left unchanged.
void copy_owner(const fs::path& source, std::FILE* file) {
  struct stat status{};
  if (stat(source.c_str(), &status) != 0) return;
  [[maybe_unused]] const int group_result = fchown(fileno(file), uid_t(-1), status.st_gid);
  [[maybe_unused]] const int owner_result = fchown(fileno(file), status.st_uid, gid_t(-1));
}
#endif

[[noreturn]] void throw_file_error(const fs::path& path, const char* action, int code = errno) {
  throw fs::filesystem_error(action, path, std::error_code(code, std::generic_category()));
}

/// Throws if `path` exists and is not a regular file. Opening a pipe would block, and renaming over
/// a device would destroy it.
void check_regular_if_exists(const fs::path& path) {
  const fs::file_status status = fs::status(path);  // throws for a cycle of links
  if (fs::exists(status) && !fs::is_regular_file(status))
    throw_file_error(path, "not a regular file", fs::is_directory(status) ? EISDIR : EINVAL);
}

}  // namespace

InputFile::InputFile(fs::path path) : path_(std::move(path)) {
  check_regular_if_exists(path_);
  file_ = open_file(path_, "rb");
  if (!file_) throw_file_error(path_, "cannot open");
  const std::int64_t file_size = get_file_size(file_.get());
  if (file_size < 0) throw_file_error(path_, "cannot read");
  size_ = std::uint64_t(file_size);
}

std::size_t InputFile::read(char* buffer, std::size_t byte_count) {
  const std::size_t read_count = std::fread(buffer, 1, byte_count, file_.get());
  if (std::ferror(file_.get()) != 0) throw_file_error(path_, "cannot read");
  return read_count;
}

AtomicOutputFile::AtomicOutputFile(fs::path path) : path_(std::move(path)) {
  check_regular_if_exists(path_);
  target_path_ = fs::absolute(path_);
  while (fs::is_symlink(target_path_))
    target_path_ = target_path_.parent_path() / fs::read_symlink(target_path_);
  temporary_path_ =
      target_path_.parent_path() / (".mlx-" + std::to_string(std::random_device()()) + ".tmp");
  const fs::file_status target_status = fs::status(target_path_);
  file_ = open_file(temporary_path_, "wbx");
  if (!file_) throw_file_error(path_, "cannot create");
  if (!fs::exists(target_status)) return;
  copy_owner(target_path_, file_.get());
  std::error_code error;
  fs::permissions(temporary_path_, target_status.permissions(), error);
  if (error) {
    file_.reset();
    fs::remove(temporary_path_);
    throw_file_error(path_, "cannot set permissions", error.value());
  }
}

AtomicOutputFile::~AtomicOutputFile() {
  file_.reset();
  std::error_code ignored;
  fs::remove(temporary_path_, ignored);
}

void AtomicOutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size())
    throw_file_error(path_, "cannot write");
  unsynced_bytes_ += bytes.size();
  if (unsynced_bytes_ >= kMaxUnsyncedBytes) sync_file();
}

void AtomicOutputFile::sync_file() {
  if (std::fflush(file_.get()) != 0 || !sync_to_disk(file_.get()))
    throw_file_error(path_, "cannot write");
  unsynced_bytes_ = 0;
}

void AtomicOutputFile::commit() {
  sync_file();
  file_.reset();
  fs::rename(temporary_path_, target_path_);
  sync_directory(target_path_.parent_path());
}

}  // namespace mlx::classic::io
