find_package(PkgConfig REQUIRED)
pkg_check_modules(DEPENDENCIES REQUIRED IMPORTED_TARGET
  glib-2.0>=2.68 gio-2.0 sqlite3>=3.34 json-c smartcols libibumad libibmad libibnetdisc
  libibverbs libpcap libarchive)
pkg_check_modules(HTTP REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)
find_library(CSV_LIBRARY csv REQUIRED)

file(GLOB embedded_paths CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/page/*.html ${PROJECT_SOURCE_DIR}/page/*.css ${PROJECT_SOURCE_DIR}/page/*.js
  ${PROJECT_SOURCE_DIR}/db/*.sql ${PROJECT_SOURCE_DIR}/db/queries/*.sql
  ${PROJECT_SOURCE_DIR}/rules/*.rules
  ${PROJECT_SOURCE_DIR}/rules/*.sql)
foreach(path ${embedded_paths})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path})
  file(READ ${PROJECT_SOURCE_DIR}/${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND embedded_rows "\t{ \"${path}\", \"${bytes}\" },\n")
endforeach()
configure_file(embedded.c.in embedded.c @ONLY)

add_library(ibvet_settings INTERFACE)
target_include_directories(ibvet_settings INTERFACE .)
target_compile_definitions(ibvet_settings INTERFACE
  IBVET_VERSION="${PROJECT_VERSION}"
  G_LOG_DOMAIN="ibvet"
  # RHEL 9 has GLib 2.68.
  GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68)
target_compile_options(ibvet_settings INTERFACE ${instrumentation})
target_link_options(ibvet_settings INTERFACE ${instrumentation})

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(FILTER core_sources EXCLUDE REGEX "^cli/|^agent/main.c$")
add_library(ibvet_core STATIC ${core_sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded.c)
target_link_libraries(ibvet_core PUBLIC ibvet_settings PkgConfig::DEPENDENCIES PkgConfig::HTTP
  ${CSV_LIBRARY} m ${CMAKE_DL_LIBS})

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(ibvet ${cli_sources})
target_link_libraries(ibvet PRIVATE ibvet_core)
set_target_properties(ibvet PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_subdirectory(agent)

install(TARGETS ibvet)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/rules DESTINATION ${CMAKE_INSTALL_DATADIR}/ibvet)
install(FILES ${PROJECT_SOURCE_DIR}/man/ibvet.1 ${PROJECT_SOURCE_DIR}/man/ibvet-ibdiagnet.1
  DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_SOURCE_DIR}/man/ibvet-rules.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES ${PROJECT_SOURCE_DIR}/man/ibvet-checks.7 ${PROJECT_SOURCE_DIR}/man/ibvet-plugins.7
  DESTINATION ${CMAKE_INSTALL_MANDIR}/man7)
