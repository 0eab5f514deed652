gpurun_add_subdirectories(.)
gpurun_program(gpurund ${CMAKE_INSTALL_BINDIR} gpurun_daemon_manager gpurun_daemon_jobs gpurun_daemon_isolation
               gpurun_daemon_switching gpurun_daemon_wakes gpurun_daemon_switcheroo)
