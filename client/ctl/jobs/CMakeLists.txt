gpurun_library(ctl_jobs gpurun_cli)
