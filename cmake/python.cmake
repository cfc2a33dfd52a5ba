# The Python host: the worker as a library that any CPython can load, and the scripts that load it.
# Neither Python's headers nor its library are needed to build them.
add_library(infermeter-hosted MODULE src/measure/worker/main.c)
target_link_libraries(infermeter-hosted PRIVATE infermeter_core)
set_target_properties(infermeter-hosted PROPERTIES
  PREFIX "" OUTPUT_NAME infermeter-worker SUFFIX .so
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/python)

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR} python/*.py)
# That package goes into the wheel, and no worker needs it.
list(FILTER scripts EXCLUDE REGEX ^python/infermeter/)
foreach(script ${scripts})
  add_custom_command(OUTPUT ${CMAKE_BINARY_DIR}/${script} DEPENDS ${CMAKE_SOURCE_DIR}/${script}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/${script} ${CMAKE_BINARY_DIR}/${script})
endforeach()
list(TRANSFORM scripts PREPEND ${CMAKE_BINARY_DIR}/)
add_custom_target(infermeter-scripts DEPENDS ${scripts})

add_dependencies(infermeter infermeter-hosted infermeter-scripts)
