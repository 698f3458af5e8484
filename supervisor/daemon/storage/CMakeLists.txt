add_library(ptyd_storage STATIC
  encoded_fields.cc ring.cc session_file.cc stored_names.cc writer_table.cc)
ptyd_add_proto(ptyd_storage stored.proto)
target_link_libraries(ptyd_storage PUBLIC ptyd_proto)
