# bash and fish load a completion by the command's name.
foreach(command gpurun gpurunctl gpurund)
  install(FILES gpurun.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ${command})
  install(FILES gpurun.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d RENAME ${command}.fish)
endforeach()
install(FILES _gpurun DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
