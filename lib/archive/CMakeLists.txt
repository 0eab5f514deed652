# The launcher pays for every shared library at each start. minizip is small enough to link in;
# squashfuse, with its five decompressors, is loaded when there is an AppImage to read.
pkg_check_modules(minizip REQUIRED minizip)
pkg_check_modules(squashfuse REQUIRED squashfuse)
gpurun_library(archive gpurun_base)
target_link_libraries(gpurun_archive PRIVATE "$<IF:$<BOOL:${GPURUN_FAST_START}>,-l:libminizip.a;-l:libz.a,-lminizip>")
