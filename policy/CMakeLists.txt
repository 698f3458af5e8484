install(FILES org.ptyd.sessions.policy DESTINATION ${CMAKE_INSTALL_DATADIR}/polkit-1/actions)

# Installing again must not put the permissive default in the place of an administrator's policy.
set(directory ${CMAKE_INSTALL_FULL_SYSCONFDIR}/ptyd)
install(CODE "
  if(NOT EXISTS \"\$ENV{DESTDIR}${directory}/policy.toml\")
    file(INSTALL \"${CMAKE_CURRENT_SOURCE_DIR}/policy.toml\" DESTINATION \"${directory}\"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  endif()")
