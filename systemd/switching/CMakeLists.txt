gpurun_install_configured(${GPURUN_SYSTEM_UNIT_DIR} gpurun-switch.socket.in gpurun-switch@.service.in)
