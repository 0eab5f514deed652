find_package(GTest REQUIRED)
include(GoogleTest)

set(gpurun_pch_owner gpurun_test_support)

# gpurun_test(NAME [DEPENDENCY...]) makes the test program NAME_test; ctest knows its tests as NAME/SUITE.TEST.
function(gpurun_test name)
  add_executable(${name}_test)
  gpurun_folder_sources(${name}_test)
  target_link_libraries(${name}_test PRIVATE gpurun_test_support GTest::gmock_main ${ARGN})
  target_compile_options(${name}_test PRIVATE -O0) # Optimising tests costs more time than it saves.
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}/ DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
endfunction()

gpurun_add_subdirectories(. support simulator)
