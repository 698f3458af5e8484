# Making this page runs ptyctl.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT ptyctl.1
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man/make-ptyctl-page $<TARGET_FILE:ptyctl> ptyctl.1
    DEPENDS ptyctl man/make-ptyctl-page man/ptyctl.1.in)
  add_custom_target(manual ALL DEPENDS ptyctl.1)
endif()

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ptyctl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 OPTIONAL)
if(PTYD_DAEMON)
  install(FILES man/ptyd-policy.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
  install(FILES man/ptyd.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
  configure_file(apparmor/ptyd-keeper.in ptyd-keeper @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ptyd-keeper DESTINATION ${CMAKE_INSTALL_DATADIR}/ptyd/apparmor)
endif()

install(FILES completions/ptyctl.bash RENAME ptyctl
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completions/_ptyctl DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES completions/ptyctl.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
