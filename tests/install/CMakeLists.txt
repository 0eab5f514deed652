gpurun_test(install gpurun_simulator)
target_compile_definitions(install_test PRIVATE CMAKE_COMMAND="${CMAKE_COMMAND}")
