gpurun_library(ctl_desktop gpurun_cli gpurun_menu)
foreach(shell bash zsh fish)
  gpurun_embed(gpurun_ctl_desktop ${PROJECT_SOURCE_DIR}/data/shell/gpurun.${shell} ${shell}_hook)
endforeach()
