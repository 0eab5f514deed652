gpurun_library(cuda_selftest gpurun_cuda)
gpurun_embed(gpurun_cuda_selftest ${CMAKE_CURRENT_SOURCE_DIR}/kernels.ptx selftest_ptx)
