cmake_minimum_required(VERSION 3.20...4.0)
project(spikebits LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "spikebits needs GCC or Clang (clang-cl on Windows) for vector extensions")
endif()
if(MSVC)
  set(flag_prefix "/clang:")
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(OpenMP COMPONENTS CXX)

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE cpp)
# Without fused multiply-adds every instruction set rounds alike.
target_compile_options(settings INTERFACE
  ${flag_prefix}-ffp-contract=off ${flag_prefix}-fno-math-errno
  ${flag_prefix}-Wall ${flag_prefix}-Wextra)
if(OpenMP_CXX_FOUND)
  target_link_libraries(settings INTERFACE OpenMP::OpenMP_CXX)
else()
  message(WARNING "OpenMP was not found: spikebits will use one thread")
endif()

file(GLOB_RECURSE vector_sources CONFIGURE_DEPENDS cpp/*.simd.cpp)
file(GLOB_RECURSE plain_sources CONFIGURE_DEPENDS cpp/*.cpp)
list(FILTER plain_sources EXCLUDE REGEX "\\.simd\\.cpp$")

# Link-time optimisation could move wide instructions into code that every CPU runs.
pybind11_add_module(_core NO_EXTRAS ${plain_sources})
target_link_libraries(_core PRIVATE settings)

function(add_instruction_set name)
  add_library(kernels_${name} OBJECT ${vector_sources})
  list(TRANSFORM ARGN PREPEND "${flag_prefix}")
  target_compile_options(kernels_${name} PRIVATE ${ARGN})
  target_compile_definitions(kernels_${name} PRIVATE SPIKEBITS_ISA=${name})
  target_link_libraries(kernels_${name} PRIVATE settings)
  target_link_libraries(_core PRIVATE kernels_${name})
endfunction()

add_instruction_set(baseline)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" targets_x86_64)
if(targets_x86_64)
  add_instruction_set(avx2 -march=x86-64-v3)
  add_instruction_set(avx512 -march=x86-64-v4)
endif()

install(TARGETS _core DESTINATION spikebits)
