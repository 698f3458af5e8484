find_package(GTest REQUIRED)

add_subdirectory(bench)

# Optimising the code of the tests below would take far longer than running it does.
add_compile_options(-O0 -U_FORTIFY_SOURCE)

add_subdirectory(support)
add_subdirectory(fuzz)
add_subdirectory(unit)
add_subdirectory(system)
add_subdirectory(node/terminal)
