# Each of these files is one program, so adding one needs no edit here.
#   tests/*/test_*.c          cmocka tests, run by ctest     -> build/tests/
#   tests/support/tools/*.c   drivers that pytest calls      -> build/tools/
#   bench/*.c                 peers and drivers of the bench -> build/tools/
#   fuzz/fuzz_*.c             libFuzzer targets              -> build/fuzz/
enable_testing()
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

function(add_program source folder)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE infermeter_core)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${folder})
  set(name ${name} PARENT_SCOPE)
endfunction()

add_custom_target(unit_tests)

file(GLOB units CONFIGURE_DEPENDS tests/*/test_*.c)
foreach(source ${units})
  add_program(${source} tests)
  target_include_directories(${name} PRIVATE tests/support)
  target_link_libraries(${name} PRIVATE PkgConfig::CMOCKA)
  add_dependencies(unit_tests ${name})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
endforeach()

file(GLOB tools CONFIGURE_DEPENDS tests/support/tools/*.c bench/*.c)
foreach(source ${tools})
  add_program(${source} tools)
endforeach()

# Without libFuzzer, a target replays the corpus in fuzz/corpus/NAME as a test.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/fuzz_*.c)
foreach(source ${fuzzers})
  add_program(${source} fuzz)
  if(INFERMETER_FUZZ)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name} PRIVATE fuzz/replay.c)
    string(REPLACE fuzz_ "" corpus ${name})
    file(GLOB inputs CONFIGURE_DEPENDS fuzz/corpus/${corpus}/*)
    add_dependencies(unit_tests ${name})
    add_test(NAME ${name} COMMAND ${name} ${inputs})
  endif()
endforeach()

# The tests' own custom operator.
add_library(custom_operators SHARED tests/support/plug_in/operators.c)
target_link_libraries(custom_operators PRIVATE infermeter_dependencies)
set_target_properties(custom_operators PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/plug_in)

# The tests' own execution provider, as a plug-in library.
add_library(onnxruntime_providers_tanh SHARED tests/support/plug_in/provider.c)
target_link_libraries(onnxruntime_providers_tanh PRIVATE infermeter_dependencies)
set_target_properties(onnxruntime_providers_tanh PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/plug_in)
