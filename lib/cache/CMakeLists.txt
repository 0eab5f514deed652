gpurun_library(cache gpurun_model)
