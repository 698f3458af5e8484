ptyd_unit_test(journal_test SOURCES fields_test.cc log_test.cc LIBRARIES ptyd_journal)
