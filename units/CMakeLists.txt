# systemd looks in lib/ on every architecture, so these do not follow CMAKE_INSTALL_LIBDIR.
foreach(manager system user)
  configure_file(${manager}/ptyd.service.in ${manager}/ptyd.service @ONLY)
  install(FILES ${manager}/ptyd.socket ${CMAKE_CURRENT_BINARY_DIR}/${manager}/ptyd.service
          DESTINATION lib/systemd/${manager})
endforeach()
configure_file(system/ptyd-login@.service.in system/ptyd-login@.service @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/system/ptyd-login@.service DESTINATION lib/systemd/system)
# PAM looks in only two places, whatever the prefix.
if(CMAKE_INSTALL_PREFIX STREQUAL "/usr")
  install(FILES ptyd-login.pam DESTINATION lib/pam.d RENAME ptyd-login)
else()
  install(FILES ptyd-login.pam DESTINATION ${CMAKE_INSTALL_FULL_SYSCONFDIR}/pam.d RENAME ptyd-login)
endif()
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME ptyd.conf)
install(FILES tmpfiles.conf DESTINATION lib/tmpfiles.d RENAME ptyd.conf)
