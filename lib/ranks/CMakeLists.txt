gpurun_library(ranks gpurun_base)
