add_subdirectory(targets)
gpurun_test(fuzz gpurun_fuzz_targets)

if(GPURUN_SANITIZERS MATCHES fuzzer-no-link)
  add_subdirectory(engine)
endif()
