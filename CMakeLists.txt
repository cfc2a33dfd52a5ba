cmake_minimum_required(VERSION 3.20)
project(infermeter VERSION 0.1.0 LANGUAGES C)

option(INFERMETER_TESTS "Build the tests, benchmark peers and fuzz replayers" OFF)
option(INFERMETER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(INFERMETER_FUZZ "Link the fuzz targets with libFuzzer (needs clang)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
                    -Wvla -Werror)
# A worker's memory is reported, so each program keeps only the libraries that it calls.
if(APPLE)
  add_link_options(LINKER:-dead_strip_dylibs)
else()
  add_compile_options(-ffunction-sections -fdata-sections)
  add_link_options(LINKER:--as-needed LINKER:--gc-sections)
endif()
if(INFERMETER_SANITIZE OR INFERMETER_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(INFERMETER_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

include(cmake/dependencies.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/(main|base/textfile|llamacpp/shim)\\.c$")
# Compiled without the other libraries' headers, among which GNU's iconv.h would hide the C library's.
add_library(infermeter_textfile OBJECT src/base/textfile.c)
target_include_directories(infermeter_textfile PRIVATE src)
target_link_libraries(infermeter_textfile PRIVATE Iconv::Iconv)
add_library(infermeter_core STATIC ${sources} $<TARGET_OBJECTS:infermeter_textfile>)
target_include_directories(infermeter_core PUBLIC src)
target_compile_definitions(infermeter_core PUBLIC IM_VERSION="${PROJECT_VERSION}")
target_link_libraries(infermeter_core PUBLIC infermeter_dependencies)

add_executable(infermeter-worker src/measure/worker/main.c)
target_link_libraries(infermeter-worker PRIVATE infermeter_core)

add_executable(infermeter src/cli/main.c)
target_link_libraries(infermeter PRIVATE infermeter_core)
add_dependencies(infermeter infermeter-worker)

include(cmake/kernels.cmake)
include(cmake/library.cmake)
include(cmake/llama.cmake)
include(cmake/python.cmake)

include(cmake/manual.cmake)
include(cmake/install.cmake)

if(INFERMETER_TESTS OR INFERMETER_FUZZ)
  include(cmake/tests.cmake)
endif()
