#include "tests/simulator/testbed.h"

#include "base/files.h"
#include "tests/support/sandbox.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <umockdev.h>

#include <algorithm>
#include <filesystem>

namespace gpurun {
namespace {

void require_inside(const std::string& root, const std::filesystem::path& path) {
    if (!(std::filesystem::weakly_canonical(path).string() + "/").starts_with(root + "/"))
        throw std::runtime_error(path.string().substr(root.size()) + " leads out of the simulated machine");
}

} // namespace

Testbed::Testbed() : handle_(umockdev_testbed_new(), g_object_unref) {
    unsetenv("UMOCKDEV_DIR"); // It is for the simulation's programs, not for this one.
    const Handle<gchar, g_free> directory(
        umockdev_testbed_get_root_dir(static_cast<UMockdevTestbed*>(handle_.get())));
    root_ = real_path(directory.get());
    chmod(root_.c_str(), 0755);
    // It answers the ioctls of every opened node, also for other users' programs.
    chmod((root_ + "/ioctl/_default").c_str(), 0666);
}

void Testbed::make_directory(const std::string& path) const {
    require_inside(root_, root_ + "/" + path);
    must(make_directories(root_ + "/" + path, 0755));
}

void Testbed::write(const std::string& path, std::string_view content) const {
    make_directory(parent_path(path));
    must(replace_file(root_ + "/" + path, content, path.starts_with("/dev/") ? 0666 : 0644));
}

void Testbed::link(const std::string& path, const std::string& target) const {
    make_directory(parent_path(path));
    const std::filesystem::path link = root_ + "/" + path;
    // Relative, as sysfs's own are, so that it stays inside the testbed.
    const auto relative = target.starts_with('/')
                              ? std::filesystem::path(target).lexically_relative(parent_path(path)).string()
                              : target;
    require_inside(root_, link.parent_path() / relative);
    std::filesystem::remove(link);
    std::filesystem::create_symlink(relative, link);
}

void Testbed::send_uevent(std::string_view action, std::string_view device,
                          std::string_view subsystem) const {
    std::string event =
        formatted("{0}@{1}\nACTION={0}\nDEVPATH={1}\nSUBSYSTEM={2}\nSEQNUM=1\n", action, device, subsystem);
    std::ranges::replace(event, '\n', '\0');
    const UniqueFd sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    for (const std::string& name : list_directory(root_)) {
        sockaddr_un listener{.sun_family = AF_UNIX};
        (root_ + "/" + name).copy(listener.sun_path, sizeof listener.sun_path - 1);
        if (name.starts_with("event"))
            sendto(sender.get(), event.data(), event.size(), MSG_DONTWAIT,
                   reinterpret_cast<sockaddr*>(&listener), sizeof listener);
    }
}

} // namespace gpurun
