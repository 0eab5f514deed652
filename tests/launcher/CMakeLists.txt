gpurun_test(launcher gpurun_simulator)
if(GPURUN_FAST_START AND NOT GPURUN_SANITIZERS)
  target_compile_definitions(launcher_test PRIVATE EXPECT_LIBC_ONLY)
endif()
