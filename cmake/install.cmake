# The component "program". Every path within an installation is relative, so it can be moved:
#   bin/infermeter
#   lib/infermeter/   the worker, the Python host, and the libraries that are carried along
#   share/            the manual, completions, examples and licences
set(private lib/infermeter)
if(APPLE)
  set(origin @loader_path)
else()
  set(origin $ORIGIN)
endif()
set_target_properties(infermeter PROPERTIES INSTALL_RPATH ${origin}/../${private})
set_target_properties(infermeter-worker PROPERTIES INSTALL_RPATH ${origin})
set_target_properties(infermeter-hosted PROPERTIES INSTALL_RPATH ${origin}/..)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(CMAKE_INSTALL_MESSAGE NEVER)
install(TARGETS infermeter DESTINATION bin)
install(TARGETS infermeter-worker DESTINATION ${private})
install(TARGETS infermeter-hosted DESTINATION ${private}/python)
install(DIRECTORY python DESTINATION ${private} FILES_MATCHING PATTERN *.py
  PATTERN __pycache__ EXCLUDE REGEX /python/infermeter$ EXCLUDE)
install(DIRECTORY ${CMAKE_BINARY_DIR}/share/ DESTINATION share)
install(FILES README.md CONTRIBUTING.md LICENSE DESTINATION share/doc/infermeter)
install(DIRECTORY docs examples DESTINATION share/doc/infermeter PATTERN __pycache__ EXCLUDE)

# Libraries of a conda environment are carried along. Those of the system are left to it.
if(ONNXRUNTIME_LIBRARY AND IS_DIRECTORY "${environment}/conda-meta")
  set(opened ${ONNXRUNTIME_LIBRARY})
  if(ONNXRUNTIME_WHEEL)
    file(GLOB notices ${ONNXRUNTIME_WHEEL}/LICENSE ${ONNXRUNTIME_WHEEL}/*.txt ${ONNXRUNTIME_WHEEL}/*.md)
    install(PROGRAMS ${opened} DESTINATION ${private})
    install(FILES ${notices} DESTINATION share/doc/infermeter/licenses/onnxruntime)
  endif()
  if(OPENCL_LIBRARY AND NOT APPLE)
    list(APPEND opened ${OPENCL_LIBRARY}.1)
  endif()
  install(CODE "
    set(program [[$<TARGET_FILE:infermeter>]])
    set(opened [[${opened}]])
    set(environment [[${environment}]])
    set(tool [[${CMAKE_SOURCE_DIR}/tools/bundle.py]])")
  install(CODE [[
    if(POLICY CMP0207)
      cmake_policy(SET CMP0207 NEW)
    endif()
    file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} LIBRARIES ${opened}
      RESOLVED_DEPENDENCIES_VAR needed CONFLICTING_DEPENDENCIES_PREFIX twice)
    foreach(name ${twice_FILENAMES})
      list(APPEND needed ${twice_${name}})
    endforeach()
    execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
      python3 ${tool} ${environment} "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}" ${opened} ${needed})
  ]])
else()
  set_target_properties(infermeter infermeter-worker infermeter-hosted PROPERTIES
    INSTALL_RPATH_USE_LINK_PATH ON)
endif()

add_custom_target(installable DEPENDS infermeter infermeter-documents infermeter_library)
