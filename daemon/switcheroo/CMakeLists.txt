gpurun_library(daemon_switcheroo gpurun_daemon_core)
install(FILES org.gpurun.SwitcherooControl.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/dbus-1/system.d)
