gpurun_library(launcher_compat gpurun_launcher_core)

# Other packages have these names too, so the links are installed only with `--component compat`.
foreach(name optirun primusrun prime-run)
  file(CREATE_LINK gpurun ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT compat EXCLUDE_FROM_ALL)
endforeach()
