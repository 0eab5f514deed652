#pragma once

#include "resolve/trail.h"

namespace gpurun {

std::string user_data_directory(const Invocation& call);
// Where desktop entries are, the first overriding the rest.
Strings entry_directories(const Invocation& call);

Result<DesktopEntry> read_entry(View& view, const std::string& path);
// Makes the entry at `path`, if there is one, the program's. Its id is the file's name unless one is given.
void adopt_entry(Trail& trail, View& view, const std::string& path, const std::string& id = "");

// Finds the installed entries that start the trail's program, and records them there.
void find_entries(Trail& trail, const Invocation& call);

} // namespace gpurun
