gpurun_library(holders gpurun_model)
