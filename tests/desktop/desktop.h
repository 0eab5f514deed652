#pragma once

#include "desktop_entry/desktop_entry.h"
#include "tests/support/sandbox.h"

namespace gpurun {

// A user's session inside a sandbox: applications in usr/ and flatpak/, and a systemctl that only takes
// notes.
class Desktop {
public:
    explicit Desktop(Sandbox& sandbox);

    // A program in PATH that prints its name, its arguments one a line, and the GPU that it was given.
    std::string add_program(const std::string& name) const;
    // `keys` follows Type and Name, and may open other groups.
    std::string add_entry(const std::string& id, const std::string& keys,
                          const std::string& directory = "usr") const;

    // Runs `gpurunctl desktop VERB --json`.
    Json control(const std::string& verb) const;
    // Enables the menu and takes on the environment of the next login.
    void enable_and_log_in();

    std::string menu(const std::string& relative) const;
    std::string generated_path(const std::string& id) const {
        return menu("applications/" + id + ".desktop");
    }
    DesktopEntry generated(const std::string& id) const;
    // The file that a desktop would use for the id.
    std::string lookup(const std::string& id) const;
    // What the program printed when GLib launched the file, or one of its actions.
    std::string launch(const std::string& file, const Strings& files = {}) const;
    std::string launch_action(const std::string& id, const std::string& action) const;
    // Every path in the home, with the content of files.
    std::string home_listing() const;

private:
    Sandbox& sandbox_;
};

} // namespace gpurun
