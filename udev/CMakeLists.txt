gpurun_install_configured(${GPURUN_UDEV_RULES_DIR} 80-gpurun.rules.in)
