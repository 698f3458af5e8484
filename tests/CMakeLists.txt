find_package(GTest REQUIRED)

add_subdirectory(bench)

# Optimising the code of the tests below would take far longer than running it does.
if(NOT PTYD_FUZZ)
  add_compile_options(-O0 -U_FORTIFY_SOURCE)
endif()

add_subdirectory(support)
add_subdirectory(fuzz)
add_subdirectory(unit)
add_subdirectory(system)
add_subdirectory(node/terminal)

if(PTYD_PRECOMPILE)
  ptyd_precompile(ptyd_test_headers DIRECTORIES support unit system LIBRARIES GTest::gmock
    HEADERS <gmock/gmock.h> <gtest/gtest.h> <filesystem> <nlohmann/json.hpp> <thread>)
endif()
