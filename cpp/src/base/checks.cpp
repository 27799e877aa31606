#include "base/checks.hpp"

#include <sstream>

namespace mlx::classic::base {

std::string join_message_parts(std::initializer_list<MessagePart> parts) {
  std::ostringstream stream;
  for (const MessagePart& part : parts) std::visit([&](auto value) { stream << value; }, part);
  return stream.str();
}

}  // namespace mlx::classic::base
