gpurun_test(base gpurun_view)
