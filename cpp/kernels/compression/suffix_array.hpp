// Suffix sorting in linear time, by induced sorting (Nong, Zhang and Chan 2009).
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/parallel.hpp"

namespace spikebits {

// Where each suffix starts, in lexical order. Symbols are below `alphabet`.
std::vector<std::int32_t> suffix_array(std::span<const std::int32_t> text, std::int32_t alphabet,
                                       Worker& worker);

}  // namespace spikebits
