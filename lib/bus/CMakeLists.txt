find_package(Threads REQUIRED)
gpurun_library(bus gpurun_base PkgConfig::systemd Threads::Threads)
