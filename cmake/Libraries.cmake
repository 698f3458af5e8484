# Finds the C++ libraries that the layers share: absl::*, protobuf::* and PkgConfig::re2.
#
# As shared objects they are some thirty files, and loading them takes longer than a whole
# `ptyctl run -- true` otherwise would. They go together: RE2 may itself be built on Abseil.
option(PTYD_STATIC_LIBRARIES "Link Abseil, protobuf and RE2 from their static archives" ON)

# Points an imported library at the archive that lies beside it.
function(ptyd_use_archive target)
  get_target_property(shared ${target} LOCATION)
  string(REGEX REPLACE "\\.so[.0-9]*$" ".a" archive ${shared})
  if(NOT EXISTS ${archive})
    message(FATAL_ERROR "${archive} is missing; configure with -DPTYD_STATIC_LIBRARIES=OFF")
  endif()
  string(TOUPPER ${CMAKE_BUILD_TYPE} config)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION_${config} ${archive})
endfunction()

function(ptyd_find_libraries)
  if(PTYD_STATIC_LIBRARIES)
    set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
    get_directory_property(targets IMPORTED_TARGETS)
    list(FILTER targets INCLUDE REGEX "^absl::|^protobuf::libprotobuf-lite$")
    foreach(target IN LISTS targets)
      get_target_property(type ${target} TYPE)
      if(NOT type STREQUAL INTERFACE_LIBRARY)
        ptyd_use_archive(${target})
      endif()
    endforeach()
  endif()
  pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
endfunction()

find_package(absl REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)
find_package(Threads REQUIRED)
ptyd_find_libraries()
