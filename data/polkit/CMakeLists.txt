install(FILES org.gpurun.policy DESTINATION ${CMAKE_INSTALL_DATADIR}/polkit-1/actions)
