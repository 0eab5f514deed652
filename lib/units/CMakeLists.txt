gpurun_library(units gpurun_base)
