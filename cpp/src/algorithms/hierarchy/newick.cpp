// The export of a dendrogram in Newick format.
#include <algorithm>
#include <charconv>
#include <iterator>
#include <string>

#include "base/checks.hpp"
#include "mlx/classic/dendrogram.hpp"

namespace mlx::classic {
namespace {

/// Quotes `name` unless it consists of letters, digits, '.' and '-'. In Newick format, an unquoted
/// underscore means a space.
std::string format_leaf_name(const std::string& name) {
  const auto is_safe = [](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '.' ||
           c == '-';
  };
  if (!name.empty() && std::all_of(name.begin(), name.end(), is_safe)) return name;
  std::string quoted = "'";
  for (const char c : name) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

std::string format_branch_length(double length) {
  char text[32] = ":";
  return {text, std::to_chars(text + 1, std::end(text), length).ptr};
}

}  // namespace

std::string Dendrogram::to_newick(const std::optional<std::vector<std::string>>& names) const {
  const std::size_t n = n_leaves();
  if (names) {
    base::check_argument(names->size() == n, "names must have n_leaves=", n, " entries, got ",
                         names->size());
  }
  const auto get_height = [&](std::size_t node) { return node < n ? 0 : heights[node - n]; };

  // A depth-first traversal with an explicit stack, since the depth can be n.
  struct StackFrame {
    std::size_t node, next_child;
  };
  std::string text;
  // Node 2 * n - 2 is the root.
  for (std::vector<StackFrame> stack{{2 * n - 2, /*next_child=*/0}}; !stack.empty();) {
    const auto [node, next_child] = stack.back();
    if (node >= n && next_child < 2) {
      text += next_child == 0 ? '(' : ',';
      ++stack.back().next_child;
      stack.push_back(
          {static_cast<std::size_t>(children[2 * (node - n) + next_child]), /*next_child=*/0});
      continue;
    }
    text += node >= n ? ")" : names ? format_leaf_name((*names)[node]) : std::to_string(node);
    stack.pop_back();
    text += stack.empty() ? ";"
                          : format_branch_length(get_height(stack.back().node) - get_height(node));
  }
  return text;
}

}  // namespace mlx::classic
