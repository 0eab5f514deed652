gpurun_library(ctl_cuda gpurun_cli gpurun_cuda)
