gpurun_test(inspect gpurun_inspect)
