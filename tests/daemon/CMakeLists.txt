gpurun_test(daemon gpurun_simulator)
