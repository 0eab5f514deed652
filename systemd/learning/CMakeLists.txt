gpurun_install_configured(${GPURUN_USER_UNIT_DIR} gpurun-learn.service.in)
