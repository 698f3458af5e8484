# Finds the C++ libraries that the layers share: absl::*, protobuf::* and PkgConfig::re2.
#
# As shared objects they are some thirty files, and loading them takes longer than a whole
# `ptyctl run -- true` otherwise would. So they are linked statically if the system has archives of
# all of them. It is all or none, because RE2 and protobuf may themselves be built on Abseil.
option(PTYD_STATIC_LIBRARIES "Link Abseil, protobuf and RE2 statically, if they have archives" ON)

# Points Abseil's and protobuf's targets at the archives that lie beside their shared objects. If an
# archive is missing, it changes none and turns PTYD_STATIC_LIBRARIES off.
function(ptyd_use_archives)
  get_directory_property(imported IMPORTED_TARGETS)
  list(FILTER imported INCLUDE REGEX "^absl::|^protobuf::libprotobuf-lite$")
  foreach(target IN LISTS imported)
    get_target_property(type ${target} TYPE)
    if(NOT type STREQUAL INTERFACE_LIBRARY)
      get_target_property(location ${target} LOCATION)
      string(REGEX REPLACE "\\.so[.0-9]*$" ".a" archive ${location})
      list(APPEND targets ${target})
      list(APPEND archives ${archive})
    endif()
  endforeach()

  pkg_get_variable(re2_directory re2 libdir)
  foreach(archive IN LISTS archives ITEMS ${re2_directory}/libre2.a)
    if(NOT EXISTS ${archive})
      message(STATUS "Linking shared Abseil, protobuf and RE2, as there is no ${archive}")
      set(PTYD_STATIC_LIBRARIES OFF PARENT_SCOPE)
      return()
    endif()
  endforeach()

  string(TOUPPER ${CMAKE_BUILD_TYPE} config)
  foreach(target archive IN ZIP_LISTS targets archives)
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION_${config} ${archive})
  endforeach()
endfunction()

find_package(absl REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# From version 22 protobuf needs Abseil, which only its own CMake package says. Debian has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()

if(PTYD_STATIC_LIBRARIES)
  ptyd_use_archives()
endif()

block()
  if(PTYD_STATIC_LIBRARIES)
    set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  endif()
  pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
endblock()
