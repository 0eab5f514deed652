gpurun_test(cache gpurun_cache)
