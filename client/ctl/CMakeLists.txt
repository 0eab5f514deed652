gpurun_add_subdirectories(.)
gpurun_program(gpurunctl ${CMAKE_INSTALL_BINDIR} gpurun_ctl_overview gpurun_ctl_decisions gpurun_ctl_diagnosis
               gpurun_ctl_jobs gpurun_ctl_cuda gpurun_ctl_desktop gpurun_ctl_switching)
