// The parsing of Lempel and Ziv (1976), in linear time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/parallel.hpp"

namespace spikebits {

// Where each phrase ends. A phrase is the shortest string that does not start earlier, or the rest
// of the text. Symbols are below `alphabet`.
std::vector<std::int32_t> phrase_ends(std::span<const std::int32_t> text, std::int32_t alphabet,
                                      const Execution& execution);

}  // namespace spikebits
