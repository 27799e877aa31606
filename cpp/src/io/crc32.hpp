// The checksum of model files.
#pragma once

#include <cstdint>
#include <string_view>

namespace mlx::classic::io {

/// The CRC-32 of zip and PNG. `previous` is the checksum of the bytes that precede `bytes`.
std::uint32_t crc32(std::string_view bytes, std::uint32_t previous = 0);

}  // namespace mlx::classic::io
