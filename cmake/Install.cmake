# Every destination is relative, so `cmake --install build --prefix ~/.local` needs no root.
# systemd and udev look in lib/, whatever the architecture's library directory is.
set(GPURUN_SYSTEM_UNIT_DIR lib/systemd/system)
set(GPURUN_USER_UNIT_DIR share/systemd/user)
set(GPURUN_UDEV_RULES_DIR lib/udev/rules.d)
if(CMAKE_INSTALL_PREFIX STREQUAL /usr)
  set(GPURUN_USER_UNIT_DIR lib/systemd/user)
endif()

# gpurun_install_configured(DESTINATION TEMPLATE.in...) fills in @BINDIR@ and @DATADIR@ while installing,
# because only then is the prefix known.
function(gpurun_install_configured destination)
  foreach(template IN LISTS ARGN)
    cmake_path(GET template STEM LAST_ONLY name)
    string(CONFIGURE [[
      get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
      get_filename_component(BINDIR "@CMAKE_INSTALL_BINDIR@" ABSOLUTE BASE_DIR "${prefix}")
      get_filename_component(DATADIR "@CMAKE_INSTALL_DATADIR@" ABSOLUTE BASE_DIR "${prefix}")
      get_filename_component(file "@destination@/@name@" ABSOLUTE BASE_DIR "${prefix}")
      message(STATUS "Installing: $ENV{DESTDIR}${file}")
      configure_file("@CMAKE_CURRENT_SOURCE_DIR@/@template@" "$ENV{DESTDIR}${file}" @ONLY NO_SOURCE_PERMISSIONS)
      list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${file}")
    ]] code @ONLY)
    install(CODE "${code}")
  endforeach()
endfunction()
