add_library(ptyd_pool STATIC client_pool.cc)
target_link_libraries(ptyd_pool PUBLIC ptyd_client ptyd_base)
