gpurun_test(compat gpurun_simulator)
