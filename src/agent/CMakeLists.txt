# ibvet-agent must run on hosts and in pods that have little more than libibverbs, so it holds a copy
# of each other library that the distribution has as an archive. RHEL has none of json-c.
pkg_check_modules(AGENT REQUIRED glib-2.0 json-c)
list(REMOVE_ITEM AGENT_STATIC_LIBRARIES m pthread)
foreach(name ${AGENT_STATIC_LIBRARIES})
  find_library(AGENT_LIBRARY_${name} NAMES lib${name}.a ${name}
    HINTS ${AGENT_STATIC_LIBRARY_DIRS} REQUIRED)
  list(APPEND agent_libraries ${AGENT_LIBRARY_${name}})
endforeach()
pkg_check_modules(VERBS REQUIRED IMPORTED_TARGET libibverbs)

add_executable(ibvet-agent main.c)
# It takes what it calls from ibvet_core's archive, but none of the libraries that the rest needs.
add_dependencies(ibvet-agent ibvet_core)
target_link_libraries(ibvet-agent PRIVATE $<TARGET_FILE:ibvet_core> ibvet_settings
  -Wl,--as-needed ${agent_libraries} PkgConfig::VERBS m -pthread ${CMAKE_DL_LIBS})
target_include_directories(ibvet-agent PRIVATE ${AGENT_INCLUDE_DIRS})
set_target_properties(ibvet-agent PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The LGPL asks that its text go with the program. These are Debian's and RHEL's copies.
find_file(LGPL_TEXT NAMES LGPL-2.1 COPYING
  PATHS /usr/share/common-licenses /usr/share/licenses/glib2 NO_DEFAULT_PATH)

foreach(component main agent)
  install(TARGETS ibvet-agent COMPONENT ${component})
  install(FILES ${PROJECT_SOURCE_DIR}/man/ibvet-agent.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
    COMPONENT ${component})
  set(notices DESTINATION ${CMAKE_INSTALL_DOCDIR}-agent COMPONENT ${component})
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${notices} RENAME copyright)
  install(FILES ${PROJECT_SOURCE_DIR}/packaging/agent-libraries.txt ${notices})
  install(FILES ${LGPL_TEXT} ${notices} RENAME LGPL-2.1 OPTIONAL)
endforeach()
