gpurun_test(machine gpurun_simulator)
