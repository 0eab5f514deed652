gpurun_library(elf gpurun_view PkgConfig::elf)
