gpurun_install_configured(${GPURUN_SYSTEM_UNIT_DIR} gpurund.service.in gpurun-nvidia.service.in)
install(FILES gpurund.socket DESTINATION ${GPURUN_SYSTEM_UNIT_DIR})
