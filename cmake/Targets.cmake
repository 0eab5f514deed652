# One folder is one target, made of every source file in it.

set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections)
add_compile_definitions(JSON_NO_IO)
add_link_options(LINKER:--as-needed LINKER:--gc-sections)
if(GPURUN_WERROR)
  add_compile_options(-Werror)
endif()
if(GPURUN_SANITIZERS)
  add_compile_options(-fsanitize=${GPURUN_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${GPURUN_SANITIZERS})
endif()

set(gpurun_pch_owner gpurun_base)
set(gpurun_common_headers <algorithm> <chrono> <expected> <filesystem> <format> <functional> <map> <optional> <set>
    <span> <string> <unordered_map> <vector> <nlohmann/json.hpp>)

# gpurun_add_subdirectories(PARENT [FIRST...]) adds every folder in PARENT, the named ones before the rest.
function(gpurun_add_subdirectories parent)
  get_filename_component(parent ${parent} ABSOLUTE)
  file(GLOB folders RELATIVE ${parent} CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  list(TRANSFORM folders REPLACE "/CMakeLists.txt" "")
  list(PREPEND folders ${ARGN})
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    add_subdirectory(${parent}/${folder})
  endforeach()
endfunction()

function(gpurun_folder_sources target)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR})
  if(GPURUN_PCH AND NOT target STREQUAL gpurun_pch_owner)
    target_precompile_headers(${target} REUSE_FROM ${gpurun_pch_owner})
  endif()
endfunction()

# gpurun_library(NAME [DEPENDENCY...]) makes the static library gpurun_NAME.
function(gpurun_library name)
  add_library(gpurun_${name} STATIC)
  gpurun_folder_sources(gpurun_${name})
  target_link_libraries(gpurun_${name} PUBLIC ${ARGN})
endfunction()

# gpurun_program(NAME DESTINATION [DEPENDENCY...]) makes and installs bin/NAME.
function(gpurun_program name destination)
  add_executable(${name})
  gpurun_folder_sources(${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  if(GPURUN_FAST_START)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
  install(TARGETS ${name} DESTINATION ${destination})
endfunction()

# gpurun_embed(TARGET FILE NAME) defines `const std::string_view gpurun::NAME` as the text of FILE.
function(gpurun_embed target file name)
  file(READ ${file} text)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <string_view>
namespace gpurun {
extern const std::string_view @name@;
const std::string_view @name@ = R"embedded(@text@)embedded";
}
]])
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  target_sources(${target} PRIVATE ${source})
endfunction()
