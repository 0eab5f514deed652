find_package(Threads REQUIRED)
pkg_check_modules(umockdev REQUIRED IMPORTED_TARGET umockdev-1.0 gobject-2.0)

gpurun_library(simulator gpurun_test_support gpurun_wire Threads::Threads)
target_link_libraries(gpurun_simulator PRIVATE PkgConfig::umockdev gpurun_toml_reader)
target_compile_options(gpurun_simulator PRIVATE -O0)
# GLib brings compiler flags that the precompiled header was not made with.
set_target_properties(gpurun_simulator PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
add_subdirectory(program)
