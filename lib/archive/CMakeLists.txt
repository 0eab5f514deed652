# Inspection pays for every shared library at each start. minizip is small enough to link in;
# squashfuse, with its five decompressors, is loaded when there is an AppImage to read.
pkg_check_modules(minizip REQUIRED minizip)
pkg_check_modules(squashfuse REQUIRED squashfuse)
find_package(ZLIB REQUIRED)
if(GPURUN_FAST_START)
  set(minizip_archive libminizip.a)
endif()
find_library(GPURUN_MINIZIP NAMES ${minizip_archive} minizip REQUIRED)
gpurun_library(archive gpurun_base)
target_link_libraries(gpurun_archive PRIVATE ${GPURUN_MINIZIP} ZLIB::ZLIB)
