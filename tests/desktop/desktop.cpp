#include "tests/desktop/desktop.h"

#include "base/files.h"
#include "base/paths.h"

namespace gpurun {

Desktop::Desktop(Sandbox& sandbox) : sandbox_(sandbox) {
    sandbox.environment.set("XDG_DATA_DIRS", sandbox.path("flatpak") + ":" + sandbox.path("usr"));
    sandbox.environment.set("DBUS_SESSION_BUS_ADDRESS", "unix:path=" + sandbox.path("no-session-bus"));
    sandbox.write("bin/systemctl", formatted("#!/bin/sh\necho \"$*\" >>{}\n", sandbox.path("systemctl.log")),
                  0755);
    sandbox.write("bin/sleep", "#!/bin/sh\n", 0755);
}

std::string Desktop::add_program(const std::string& name) const {
    return sandbox_.write("bin/" + name,
                          "#!/bin/sh\nprintf '%s\\n' \"${0##*/}\" \"$@\" \"gpu=$GPURUN_GPU\" "
                          "\"offload=$__NV_PRIME_RENDER_OFFLOAD\"\n",
                          0755);
}

std::string Desktop::add_entry(const std::string& id, const std::string& keys,
                               const std::string& directory) const {
    return sandbox_.write(formatted("{}/applications/{}.desktop", directory, id),
                          "[Desktop Entry]\nType=Application\nName=Example\n" + keys);
}

Json Desktop::control(const std::string& verb) const {
    return sandbox_.run_json({"gpurunctl", "desktop", verb, "--json"});
}

void Desktop::enable_and_log_in() {
    control("enable");
    // systemd's own reader of environment.d prints assignments for a shell.
    const Captured login = sandbox_.shell(
        "eval \"$(/usr/lib/systemd/user-environment-generators/30-systemd-environment-d-generator)\"; "
        "printf %s \"$XDG_DATA_DIRS\"");
    sandbox_.environment.set("XDG_DATA_DIRS", login.output);
}

std::string Desktop::menu(const std::string& relative) const {
    return data_home(sandbox_.environment) + "/gpurun/menu/" + relative;
}

DesktopEntry Desktop::generated(const std::string& id) const {
    return DesktopEntry(must(read_file(generated_path(id))));
}

std::string Desktop::lookup(const std::string& id) const {
    for (const std::string& directory : data_directories(sandbox_.environment))
        if (std::string file = formatted("{}/applications/{}.desktop", directory, id); path_exists(file))
            return file;
    return "";
}

// The program inherits the pipe, so these return when it has ended.
std::string Desktop::launch(const std::string& file, const Strings& files) const {
    return sandbox_.shell(formatted("gio launch {} {} 2>&1 | cat", shell_quote(file), shell_join(files)))
        .output;
}

std::string Desktop::launch_action(const std::string& id, const std::string& action) const {
    const std::string script =
        "import sys; from gi.repository import Gio; "
        "Gio.DesktopAppInfo.new(sys.argv[1] + '.desktop').launch_action(sys.argv[2], None)";
    return sandbox_.shell(shell_join(Strings{"/usr/bin/python3", "-c", script, id, action}) + " | cat")
        .output;
}

std::string Desktop::home_listing() const {
    return sandbox_.shell("cd; find . | sort; find . -type f | sort | xargs -rd '\\n' cat").output;
}

} // namespace gpurun
