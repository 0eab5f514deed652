install(FILES profile.sh DESTINATION ${CMAKE_INSTALL_DATADIR}/gpurun)
