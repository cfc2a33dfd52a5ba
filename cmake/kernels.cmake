# OpenCL is opened at run time; the build takes its headers.
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
find_library(OPENCL_LIBRARY OpenCL)
target_include_directories(infermeter_core SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
if(OPENCL_LIBRARY)
  set_property(SOURCE src/runtime/kernel/opencl_api.c APPEND PROPERTY
    COMPILE_DEFINITIONS IM_OPENCL_LIBRARY="${OPENCL_LIBRARY}")
endif()
