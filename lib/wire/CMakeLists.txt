gpurun_library(wire gpurun_base)
