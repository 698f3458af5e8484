ptyd_unit_test(journal_test SOURCES fields_test.cc LIBRARIES ptyd_journal)
