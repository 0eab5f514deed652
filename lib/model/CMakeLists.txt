gpurun_library(model gpurun_base)
