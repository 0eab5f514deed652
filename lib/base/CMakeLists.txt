gpurun_library(base nlohmann_json::nlohmann_json)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS GPURUN_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)
if(GPURUN_PCH)
  target_precompile_headers(gpurun_base PRIVATE ${gpurun_common_headers})
endif()
