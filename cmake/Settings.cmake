# Compiler settings and dependencies that every layer shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(PTYD_WERROR "Treat warnings as errors" OFF)
set(PTYD_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")
option(PTYD_FUZZ "Instrument for libFuzzer and build the fuzzers; needs clang" OFF)

add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wnon-virtual-dtor -Wimplicit-fallthrough
  # Designated initializers leave members at their defaults on purpose.
  -Wno-missing-field-initializers
  -fstack-protector-strong -fstack-clash-protection
  $<$<BOOL:${PTYD_WERROR}>:-Werror>)
if(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  # As distributions build it. -O3 only takes longer.
  string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  add_compile_options(-fno-semantic-interposition)
  # When it optimises, gcc gives these for sound uses of std::string and std::optional.
  add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")
endif()
add_compile_definitions(_GLIBCXX_ASSERTIONS $<$<CONFIG:Release,RelWithDebInfo>:_FORTIFY_SOURCE=2>)
add_link_options(LINKER:-z,relro,-z,now,--as-needed)
if(PTYD_SANITIZE)
  add_compile_options(-fsanitize=${PTYD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PTYD_SANITIZE})
endif()

if(PTYD_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

include_directories(${PROJECT_SOURCE_DIR})

# Programs that only ptyd's own programs start.
set(PTYD_LIBEXECDIR ${CMAKE_INSTALL_LIBEXECDIR}/ptyd)

include(${CMAKE_CURRENT_LIST_DIR}/Libraries.cmake)
