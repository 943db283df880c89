add_library(test_support STATIC model.c model_wire.c runs.c scanning.c snapshots.c)
target_link_libraries(test_support PUBLIC ibvet_core)

file(GLOB unit_tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

set(plugins ${PROJECT_SOURCE_DIR}/plugins)
target_sources(test_nvidia PRIVATE ${plugins}/nvidia/checks.c ${plugins}/nvidia/decode.c
  ${plugins}/nvidia/module.c ${plugins}/nvidia/ber.c ${plugins}/nvidia/ber_limits.c
  ${plugins}/nvidia/histogram.c ${plugins}/nvidia/light.c)
target_include_directories(test_nvidia PRIVATE ${plugins} ${PROJECT_SOURCE_DIR}/src/plugin)
