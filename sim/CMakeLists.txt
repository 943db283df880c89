find_package(Threads REQUIRED)

add_library(ibvet-sim-preload MODULE
  preload/adaptive.c
  preload/admission.c
  preload/agent.c preload/counters.c preload/device.c preload/hooks.c preload/ibsim.c
  preload/links.c preload/module.c preload/module_memory.c preload/phy.c preload/phy_counters.c
  preload/phy_histogram.c preload/phy_limits.c
  preload/planes.c preload/replay.c
  preload/port_registers.c preload/registers.c preload/shared.c preload/sysfs.c preload/tally.c
  preload/chassis.c preload/congestion.c preload/vports.c
  preload/vendor.c preload/wire.c)
set_target_properties(ibvet-sim-preload PROPERTIES
  PREFIX "" C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${build_home})
# It is loaded into programs built without sanitizers, and defines calls that glibc would rename.
target_compile_options(ibvet-sim-preload PRIVATE
  -fno-sanitize=all -U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS -U_TIME_BITS)
target_link_options(ibvet-sim-preload PRIVATE -fno-sanitize=all)
target_link_libraries(ibvet-sim-preload PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})

configure_file(ibvet-sim ${PROJECT_BINARY_DIR}/bin/ibvet-sim COPYONLY)
configure_file(ibvet-sim-agents ${PROJECT_BINARY_DIR}/bin/ibvet-sim-agents @ONLY)
file(MAKE_DIRECTORY ${build_home})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ibvet_sim ${build_home}/ibvet_sim SYMBOLIC)

install(PROGRAMS ibvet-sim ${PROJECT_BINARY_DIR}/bin/ibvet-sim-agents TYPE BIN COMPONENT sim)
install(TARGETS ibvet-sim-preload DESTINATION ${install_home} COMPONENT sim)
install(DIRECTORY ibvet_sim DESTINATION ${install_home} COMPONENT sim
  PATTERN __pycache__ EXCLUDE)
foreach(page ibvet-sim.1 ibvet-sim-agents.1)
  install(FILES ${PROJECT_SOURCE_DIR}/man/ibvet-sim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
    RENAME ${page} COMPONENT sim)
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR}-sim
  RENAME copyright COMPONENT sim)
