gpurun_test(resolve)
