gpurun_library(cuda gpurun_model ${CMAKE_DL_LIBS})
