#pragma once

#include "elf/closure.h"
#include "signals/matcher.h"

// What lies around a program on disk. Directories that all programs share are never searched.
namespace gpurun {

// Whether a library's name contains the first word of a program's name, as libfoo-gui.so does for foo2.
bool is_named_after(std::string_view library, std::string_view program);
// By its name, as engines that load their renderer call it.
bool is_renderer(std::string_view library);

// Shared objects in `directories` and in the places where the closure's program would keep its own.
// The likeliest renderers come first.
Strings find_plugins(View& view, Closure& closure, Strings directories);

// The files in `directories` and in the places where `program` would keep its data, as far as a short search
// gets. It begins with the directories whose names suggest models or shaders.
Strings find_assets(View& view, const std::string& program, const Strings& directories);

// Offers the files beside the program that signals ask for, such as a game engine's data.
void read_layout(const std::string& program, const std::function<bool(const std::string&)>& exists,
                 Matcher& matcher);

} // namespace gpurun
