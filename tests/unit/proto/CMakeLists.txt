ptyd_unit_test(proto_test SOURCES proto_test.cc LIBRARIES ptyd_proto)
