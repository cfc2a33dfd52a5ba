# The manual page and the completions, written from the option table by a tool that is built here.
add_executable(infermeter-manual src/manual/main.c)
target_link_libraries(infermeter-manual PRIVATE infermeter_core)

set(documents "")
macro(add_document format path)
  set(document ${CMAKE_BINARY_DIR}/share/${path})
  get_filename_component(folder ${document} DIRECTORY)
  add_custom_command(OUTPUT ${document} DEPENDS infermeter-manual
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND infermeter-manual ${format} ${document})
  list(APPEND documents ${document})
endmacro()

# A cross build cannot run the tool, and does without them.
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/share)
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_document(roff man/man1/infermeter.1)
  add_document(bash bash-completion/completions/infermeter)
  add_document(zsh zsh/site-functions/_infermeter)
  add_document(fish fish/vendor_completions.d/infermeter.fish)
endif()
add_custom_target(infermeter-documents ALL DEPENDS ${documents})
