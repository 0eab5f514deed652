gpurun_library(pe gpurun_base)
