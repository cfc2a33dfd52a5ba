# A toolchain file for builds that are given to others: the system's compiler, aimed at the oldest
# system that is supported. tools/wheel_tag.py checks the outcome.
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -DNDEBUG" CACHE STRING "Installing strips it anyway")
if(CMAKE_HOST_APPLE)
  set(CMAKE_OSX_DEPLOYMENT_TARGET 13.0 CACHE STRING "The oldest macOS")
else()
  file(GLOB root ${CMAKE_CURRENT_LIST_DIR}/../.deps/portable/*/sysroot)
  # With --sysroot alone, a native compiler still finds the system's own C library first.
  set(CMAKE_C_FLAGS_INIT "--sysroot=\"${root}\" -B\"${root}/usr/lib64\"")
  # The compiler's own libgcc_s needs that one too, and would be taken for the libraries' libgcc_s.
  foreach(kind EXE SHARED MODULE)
    set(CMAKE_${kind}_LINKER_FLAGS_INIT
      "-static-libgcc -L\"${root}/usr/lib64\" -Wl,-rpath-link,\"${root}/lib64\"")
  endforeach()
endif()
