gpurun_test(cuda gpurun_simulator gpurun_cuda)
add_dependencies(cuda_test gpurunctl stand_in)
set_target_properties(cuda_test PROPERTIES UNITY_BUILD OFF) # NVIDIA's headers define macros.

# Where parts of the CUDA toolkit are installed, the tests check gpurun against them.
set(toolkit ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda)
find_file(GPURUN_CUDA_H cuda.h PATHS ${toolkit} PATH_SUFFIXES include)
find_file(GPURUN_NVML_H nvml.h PATHS ${toolkit} PATH_SUFFIXES include)
find_program(GPURUN_PTXAS ptxas PATHS ${toolkit} PATH_SUFFIXES bin)
foreach(part GPURUN_CUDA_H GPURUN_NVML_H GPURUN_PTXAS)
  if(${part})
    set_property(SOURCE toolkit_test.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${part}="${${part}}")
  endif()
endforeach()
