# What only reads the host's files. A library so that unit tests can use it.
add_library(ptyd_keeper_survey STATIC
  host_files.cc git/config.cc guard/git_hazards.cc guard/hazards.cc guard/places.cc)
target_link_libraries(ptyd_keeper_survey PUBLIC ptyd_base ptyd_ipc)

add_library(ptyd_keeper_view STATIC
  file_view.cc file_view_plan.cc new_files.cc ssh_includes.cc workplace.cc
  git/identity.cc git/project.cc home/private_home.cc home/real_home.cc home/toolchains.cc)
target_link_libraries(ptyd_keeper_view PUBLIC ptyd_keeper_survey ptyd_launch_steps)
