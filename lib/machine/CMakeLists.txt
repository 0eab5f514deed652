gpurun_library(machine gpurun_policy)
