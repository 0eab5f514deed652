gpurun_test(settings gpurun_settings)
