# Programs of any kind load these libraries, so they link nothing of gpurun's and are never sanitized.
set(output ${PROJECT_BINARY_DIR}/stand-in)
add_compile_options(-fno-sanitize=all -Wno-missing-declarations)
add_link_options(-fno-sanitize=all)

add_library(stand_in_machine STATIC machine.cpp usage.cpp)
target_include_directories(stand_in_machine PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(stand_in_machine PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(stand_in_machine PROPERTIES POSITION_INDEPENDENT_CODE ON)

function(stand_in_library folder name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(stand_in_${folder} SHARED ${sources})
  target_link_libraries(stand_in_${folder} PRIVATE stand_in_machine ${CMAKE_DL_LIBS})
  target_link_options(stand_in_${folder} PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
  set_target_properties(stand_in_${folder} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${output})
endfunction()
stand_in_library(cuda cuda)
stand_in_library(nvml nvidia-ml)

add_executable(use-card use_card.cpp)
target_link_libraries(use-card PRIVATE stand_in_cuda)
set_target_properties(use-card PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${output})

configure_file(nvidia-modprobe ${output}/nvidia-modprobe COPYONLY)

add_custom_target(stand_in)
add_dependencies(stand_in stand_in_cuda stand_in_nvml use-card)
