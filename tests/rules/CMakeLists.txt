gpurun_test(rules gpurun_decide)
