#pragma once

#include "base/result.h"
#include "base/text.h"

namespace gpurun {

// These work on the value of an Exec key as DesktopEntry::get() gives it and set() takes it.

// The words, with their field codes (%f, %%) still in them. Like the desktops, accepts a shell's quoting too.
Result<Strings> split_exec(std::string_view exec);
// The command that the words start when no file is opened with it.
Strings without_field_codes(const Strings& words);
// Makes any text one literal argument.
std::string quote_exec_argument(std::string_view argument);

} // namespace gpurun
