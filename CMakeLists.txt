cmake_minimum_required(VERSION 3.20)
project(ibvet VERSION 0.1.0 LANGUAGES C)

option(IBVET_WERROR "Treat warnings as errors" OFF)
option(IBVET_SANITIZE "Build ibvet and its unit tests with ASan and UBSan" OFF)
option(IBVET_COVERAGE "Count the lines that ibvet and its plugins run, for gcov" OFF)
option(IBVET_FUZZ "Link the targets in tests/fuzz with libFuzzer; needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(CTest)

# The programs look in ../lib/ibvet from their own folder, so an installed tree can be moved. The
# build tree is laid out alike.
set(build_home ${PROJECT_BINARY_DIR}/lib/ibvet)
cmake_path(SET install_home NORMALIZE ${CMAKE_INSTALL_BINDIR}/../lib/ibvet)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-unused-parameter $<$<BOOL:${IBVET_WERROR}>:-Werror>)

# For ibvet and its plugins. The simulator's library is loaded into other programs too.
if(IBVET_SANITIZE)
  list(APPEND instrumentation
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
endif()
if(IBVET_COVERAGE)
  list(APPEND instrumentation --coverage -fprofile-update=atomic)
endif()

add_subdirectory(src)
add_subdirectory(plugins)
add_subdirectory(sim)
add_subdirectory(contrib)
if(BUILD_TESTING)
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()

install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
# Copies of what those pages link to, where the links expect them.
install(DIRECTORY man rules TYPE DOC PATTERN ibvet-sim.1 EXCLUDE)
install(FILES man/ibvet-sim.1 DESTINATION ${CMAKE_INSTALL_DOCDIR}/man COMPONENT sim)
install(FILES contrib/ibvet-alerts.yml DESTINATION ${CMAKE_INSTALL_DOCDIR}/contrib)
install(FILES db/views.sql DESTINATION ${CMAKE_INSTALL_DOCDIR}/db)
install(FILES LICENSE TYPE DOC RENAME copyright)

add_subdirectory(packaging)
