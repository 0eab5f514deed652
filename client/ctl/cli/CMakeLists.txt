gpurun_library(cli gpurun_base)
target_link_libraries(gpurun_cli PRIVATE CLI11::CLI11)
