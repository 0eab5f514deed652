gpurun_library(names gpurun_machine PkgConfig::systemd PkgConfig::pci PkgConfig::drm)
