#pragma once

#include "elf/closure.h"
#include "signals/matcher.h"

// What lies around a program on disk.
namespace gpurun {

// Whether a library's name contains the first word of a program's name, as libfoo-gui.so does for foo2.
bool is_named_after(std::string_view library, std::string_view program);

// Shared objects in `directories` and in the places where the closure's program would keep its own.
// Directories that all programs share are left out. The likeliest renderers come first.
Strings find_plugins(View& view, Closure& closure, Strings directories);

// Offers the files beside the program that signals ask for, such as a game engine's data.
void read_layout(View& view, const std::string& program, Matcher& matcher);

} // namespace gpurun
