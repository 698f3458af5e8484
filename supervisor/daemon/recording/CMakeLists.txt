add_library(ptyd_recording STATIC
  archive.cc archive_queries.cc block_file.cc block_index.cc recorder.cc transcript.cc)
ptyd_add_proto(ptyd_recording block.proto)
target_link_libraries(ptyd_recording PUBLIC ptyd_session)
