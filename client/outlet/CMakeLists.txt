add_library(ptyd_outlet STATIC outlet.cc)
target_link_libraries(ptyd_outlet PUBLIC ptyd_base)
