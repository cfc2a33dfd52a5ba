# The component "library": libinfermeter, its header, a pkg-config file and a CMake package. Each
# finds the others by a relative path, so an installation can be moved.

# src/api belongs to the library alone: it has a registry of runtimes of its own.
get_target_property(core infermeter_core SOURCES)
file(GLOB api CONFIGURE_DEPENDS src/api/*.c)
list(REMOVE_ITEM core ${api})
set_target_properties(infermeter_core PROPERTIES SOURCES "${core}")

add_library(infermeter_library SHARED ${api})
target_include_directories(infermeter_library PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(infermeter_library PRIVATE infermeter_core)
set_target_properties(infermeter_library PROPERTIES
  OUTPUT_NAME infermeter EXPORT_NAME infermeter VERSION ${PROJECT_VERSION} SOVERSION 0
  INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/infermeter)
# A C++ exception stops at a frame with no unwind table. Otherwise a worker could be thrown back
# into the caller's code, and go on as a second copy of that program.
set_source_files_properties(src/api/function.c PROPERTIES
  COMPILE_OPTIONS "-fno-asynchronous-unwind-tables;-fno-unwind-tables")

# Only so that the linter has their flags; the tests build them from an installation.
file(GLOB examples examples/library/*.c)
add_library(infermeter_library_examples OBJECT EXCLUDE_FROM_ALL ${examples})
target_link_libraries(infermeter_library_examples PRIVATE infermeter_library)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(infermeterConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/infermeter.pc.in infermeter.pc @ONLY)

install(TARGETS infermeter_library EXPORT infermeter DESTINATION lib COMPONENT library)
install(DIRECTORY include/infermeter DESTINATION include COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/infermeter.pc DESTINATION lib/pkgconfig COMPONENT library)
install(EXPORT infermeter NAMESPACE infermeter:: FILE infermeterConfig.cmake
  DESTINATION lib/cmake/infermeter COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/infermeterConfigVersion.cmake
  DESTINATION lib/cmake/infermeter COMPONENT library)
