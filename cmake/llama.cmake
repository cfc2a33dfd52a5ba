# llama.cpp is opened at run time, through a shim that is compiled then, so its source is installed.
set(shim src/runtime/llamacpp/shim.c src/runtime/llamacpp/shim.h)
foreach(file ${shim})
  get_filename_component(name ${file} NAME)
  configure_file(${file} llama/${name} COPYONLY)
endforeach()
install(FILES ${shim} DESTINATION lib/infermeter/llama COMPONENT program)

# Never built: it tells clang-tidy where the header is.
add_library(llama_shim OBJECT EXCLUDE_FROM_ALL ${shim})
target_include_directories(llama_shim SYSTEM PRIVATE .deps/llama/include)
target_compile_definitions(llama_shim PRIVATE HAS_FLASH_TYPE HAS_HYBRIDS HAS_VERSION)
