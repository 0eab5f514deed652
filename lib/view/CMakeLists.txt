gpurun_library(view gpurun_model)
