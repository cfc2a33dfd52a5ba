# Finds the libraries, on the system or under CMAKE_PREFIX_PATH, as one interface target.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Iconv REQUIRED)
pkg_check_modules(LINKED REQUIRED IMPORTED_TARGET
  jansson libcrypto libcurl libzip zlib libpcre2-8 libutf8proc sndfile libmpg123 soxr cairo
  cairo-ft fontconfig libjpeg libpng libwebpdemux libexif)

# ONNX Runtime is opened at run time: the build takes its header, and remembers where the library
# was as the default for --ort-lib.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h REQUIRED
  PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(ONNXRUNTIME_LIBRARY onnxruntime)
# conda-forge's is too old for new models, so tools/deps.sh puts its makers' build beside it.
get_filename_component(environment "${ONNXRUNTIME_LIBRARY}/../.." ABSOLUTE)
get_filename_component(ONNXRUNTIME_WHEEL "${environment}/../onnxruntime" ABSOLUTE)
file(GLOB newer ${ONNXRUNTIME_WHEEL}/libonnxruntime.*)
if(newer AND IS_DIRECTORY "${environment}/conda-meta")
  set(ONNXRUNTIME_LIBRARY ${newer})
else()
  unset(ONNXRUNTIME_WHEEL)
endif()

add_library(infermeter_dependencies INTERFACE)
target_include_directories(infermeter_dependencies SYSTEM INTERFACE ${ONNXRUNTIME_INCLUDE_DIR})
target_link_libraries(infermeter_dependencies INTERFACE
  PkgConfig::LINKED Iconv::Iconv Threads::Threads ${CMAKE_DL_LIBS} m)

# Its pkg-config file would ask for libxml2's headers too.
find_path(HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
find_library(HWLOC_LIBRARY hwloc REQUIRED)
target_include_directories(infermeter_dependencies SYSTEM INTERFACE ${HWLOC_INCLUDE_DIR})
target_link_libraries(infermeter_dependencies INTERFACE ${HWLOC_LIBRARY})

# conda-forge has no uchardet for macOS.
pkg_check_modules(UCHARDET IMPORTED_TARGET uchardet)
if(UCHARDET_FOUND)
  target_link_libraries(infermeter_dependencies INTERFACE PkgConfig::UCHARDET)
  set_property(SOURCE src/base/textfile_guess.c PROPERTY COMPILE_DEFINITIONS IM_HAS_UCHARDET)
endif()

if(ONNXRUNTIME_LIBRARY)
  target_compile_definitions(infermeter_dependencies INTERFACE
    IM_ORT_LIBRARY="${ONNXRUNTIME_LIBRARY}")
endif()
