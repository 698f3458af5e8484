add_subdirectory(peers)

find_package(benchmark REQUIRED)
add_executable(text_bench text_bench.cc)
target_link_libraries(text_bench PRIVATE ptyd_client ptyd_screen_model benchmark::benchmark_main)
