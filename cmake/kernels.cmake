# OpenCL and CUDA are opened at run time. The build takes their headers, and does without CUDA's.
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
find_library(OPENCL_LIBRARY OpenCL)
target_include_directories(infermeter_core SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
if(OPENCL_LIBRARY)
  set_property(SOURCE src/runtime/kernel/opencl_api.c APPEND PROPERTY
    COMPILE_DEFINITIONS IM_OPENCL_LIBRARY="${OPENCL_LIBRARY}")
endif()

# Named by its path, since its folder also holds OpenCL headers of another age.
find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
get_filename_component(nvcc_folder "${NVCC}" DIRECTORY)
find_file(CUDA_HEADER cuda.h HINTS "${nvcc_folder}/../include" ENV CUDA_HOME ENV CUDA_PATH
  PATH_SUFFIXES include)
if(CUDA_HEADER)
  set_property(SOURCE src/runtime/kernel/cuda.c APPEND PROPERTY
    COMPILE_DEFINITIONS IM_CUDA_HEADER="${CUDA_HEADER}")
endif()
