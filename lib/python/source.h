#pragma once

#include "base/text.h"

namespace gpurun {

struct PythonImport {
    std::string module;       // Dotted. A relative one starts with its dots.
    Strings names;            // from MODULE import NAMES
    bool conditional = false; // In a function, a try or an if, so perhaps never executed.
};

struct PythonSource {
    std::vector<PythonImport> imports; // With those of import_module("name") and __import__("name").
    Strings literals;                  // The short strings without spaces, among which are any paths.
    bool changes_search_path = false;  // Mentions sys.path.
};

// Finds the imports in Python source. Comments, strings and `if TYPE_CHECKING:` blocks hold none.
PythonSource scan_python(std::string_view source);

} // namespace gpurun
