#include "base/buffer.hpp"

#include <algorithm>
#include <cstdint>

#ifdef __linux__
#include <sys/mman.h>
#endif
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace mlx::classic::base {
namespace {

constexpr std::size_t kCacheLineBytes = 64, kHugePageBytes = 2 << 20;

char* align_up(char* address, std::size_t alignment) {
  // In unsigned arithmetic, -address % alignment is the distance to the next multiple.
  return address + -reinterpret_cast<std::uintptr_t>(address) % alignment;
}

}  // namespace

void advise_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t byte_count) {
#ifdef __linux__
  char* const begin = align_up(static_cast<char*>(memory), kHugePageBytes);
  const char* const end = static_cast<char*>(memory) + byte_count;
  if (end - begin >= std::ptrdiff_t{kHugePageBytes})
    madvise(begin, (end - begin) / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
#endif
}

void* allocate_bytes(std::size_t byte_count) {
  // Rounds to the nearest multiple: a huge page is faster if at least half of it is used.
  const std::size_t huge_byte_count =
      (byte_count + kHugePageBytes / 2) / kHugePageBytes * kHugePageBytes;
  const std::size_t alignment = huge_byte_count > 0 ? kHugePageBytes : kCacheLineBytes;
  // Aligns within a larger block, whose address is stored just before the result. glibc cannot
  // reuse a freed aligned allocation for the next one of equal size, so with aligned `new`,
  // repeated fits would hold twice the memory.
  const std::size_t block_size = std::max(byte_count, huge_byte_count) + alignment;
  auto* block = static_cast<char*>(::operator new(block_size));
  char* memory = align_up(block + sizeof block, alignment);
  reinterpret_cast<char**>(memory)[-1] = block;
  advise_huge_pages(memory, huge_byte_count);
#ifdef __SANITIZE_ADDRESS__
  __asan_poison_memory_region(memory + byte_count, block + block_size - (memory + byte_count));
#endif
  return memory;
}

void free_bytes(void* memory) noexcept { ::operator delete(static_cast<char**>(memory)[-1]); }

}  // namespace mlx::classic::base
