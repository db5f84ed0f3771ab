#include "runtime/isa.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>

namespace spikebits {
namespace {

Isa fastest_isa() {
#ifdef __x86_64__
  __builtin_cpu_init();
  // Clang cannot ask for "x86-64-v3" as a whole.
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))) {
    return Isa::baseline;
  }
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  return avx512 ? Isa::avx512 : Isa::avx2;
#else
  return Isa::baseline;
#endif
}

std::atomic<Isa> active{fastest_isa()};

}  // namespace

Isa active_isa() { return active.load(std::memory_order_relaxed); }

std::vector<std::string> supported_isa_names() {
#ifdef __aarch64__
  return {"neon"};
#else
  std::vector<std::string> names{"baseline", "avx2", "avx512"};
  names.resize(static_cast<std::size_t>(fastest_isa()) + 1);
  return names;
#endif
}

void set_active_isa(const std::string& name) {
  const auto names = supported_isa_names();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    std::string message = "this CPU cannot run the instruction set '" + name + "'; choose from:";
    for (const auto& supported : names) message += " " + supported;
    throw std::invalid_argument(message);
  }
  active = static_cast<Isa>(found - names.begin());
}

}  // namespace spikebits
