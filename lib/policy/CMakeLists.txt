gpurun_library(policy gpurun_model)
