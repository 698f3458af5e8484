find_package(GTest REQUIRED)

add_subdirectory(support)
add_subdirectory(fuzz)
add_subdirectory(unit)
add_subdirectory(system)
