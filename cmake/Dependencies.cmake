find_package(PkgConfig REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(pci REQUIRED IMPORTED_TARGET libpci)
pkg_check_modules(drm REQUIRED IMPORTED_TARGET libdrm)
pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)

# Loading libstdc++.so costs as much as the rest of a launch, and the shared toml++ needs it.
add_library(gpurun_toml INTERFACE)
if(GPURUN_FAST_START)
  target_include_directories(gpurun_toml SYSTEM INTERFACE
    $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
else()
  target_link_libraries(gpurun_toml INTERFACE tomlplusplus::tomlplusplus)
endif()
