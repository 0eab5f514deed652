#include "tests/simulator/machine_file.h"

#include "base/files.h"
#include "tests/support/locations.h"
#include "toml/toml.h"

namespace gpurun {

Result<Json> read_machine_file(const std::string& machine) {
    const std::string named = source_path("tests/machines/" + machine + ".toml");
    const std::string path = path_exists(named) ? named : machine;
    if (!path_exists(path)) {
        Strings names;
        for (const std::string& file : list_directory(source_path("tests/machines")))
            names.push_back(file.substr(0, file.rfind('.')));
        return fail("no machine '{}'; give a file from 'gpurunctl record', or one of: {}", machine,
                    join(names, ", "));
    }
    const auto text = read_file(path);
    if (!text)
        return fail(text.error());
    auto document = parse_toml(*text, path);
    if (document && document->value("format", Json()) != 1)
        return fail("{} is not a machine file that this release reads: it lacks 'format = 1'", path);
    return document;
}

} // namespace gpurun
