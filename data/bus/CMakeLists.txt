file(GLOB policies CONFIGURE_DEPENDS *.conf)
install(FILES ${policies} DESTINATION ${CMAKE_INSTALL_DATADIR}/dbus-1/system.d)
gpurun_install_configured(${CMAKE_INSTALL_DATADIR}/dbus-1/system-services org.gpurun.Manager1.service.in)
