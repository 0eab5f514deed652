gpurun_test(desktop gpurun_desktop_entry)
add_dependencies(desktop_test gpurun gpurunctl gpurund)
