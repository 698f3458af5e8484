set(PTYD_PAGE_DIR "$ENV{PTYD_PAGE_DIR}" CACHE PATH
  "The dist directory that client/web/page/bundle made, for a build without npm or a network")

set(page_dir ${PTYD_PAGE_DIR})
if(NOT page_dir)
  find_program(NPM npm)
  if(NOT NPM)
    message(FATAL_ERROR "The web page needs npm. Install it, or leave ptyd-web out with -DPTYD_WEB=OFF.")
  endif()
  set(page_dir ${CMAKE_CURRENT_BINARY_DIR}/dist)
  file(GLOB sources CONFIGURE_DEPENDS src/*)
  add_custom_command(OUTPUT dist/index.html dist/main.js dist/page.css
    DEPENDS bundle package.json package-lock.json ${sources}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bundle . VERBATIM)
endif()

set(embed ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
add_custom_command(OUTPUT page_files.cc
  DEPENDS ${embed} ${page_dir}/index.html ${page_dir}/main.js ${page_dir}/page.css
  COMMAND ${CMAKE_COMMAND} -DPAGE_DIR=${page_dir} -DOUTPUT=page_files.cc -P ${embed} VERBATIM)
add_library(ptyd_page STATIC ${CMAKE_CURRENT_BINARY_DIR}/page_files.cc)
set_target_properties(ptyd_page PROPERTIES UNITY_BUILD OFF)
