# systemd looks in lib/ on every architecture, so these do not follow CMAKE_INSTALL_LIBDIR.
foreach(manager system user)
  configure_file(${manager}/ptyd.service.in ${manager}/ptyd.service @ONLY)
  install(FILES ${manager}/ptyd.socket ${CMAKE_CURRENT_BINARY_DIR}/${manager}/ptyd.service
          DESTINATION lib/systemd/${manager})
endforeach()
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME ptyd.conf)
install(FILES tmpfiles.conf DESTINATION lib/tmpfiles.d RENAME ptyd.conf)
