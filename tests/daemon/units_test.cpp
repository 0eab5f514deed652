#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>

namespace gpurun {
namespace {

TEST(Units, AreValidAndTheDaemonIsConfined) {
    const Sandbox sandbox;
    const Captured install =
        sandbox.run({"cmake", "--install", build_path(""), "--prefix", sandbox.path("usr")});
    ASSERT_EQ(install.status, 0) << install.error;

    const Captured verified =
        sandbox.shell("systemd-analyze verify --man=no usr/lib/systemd/system/*.s* 2>&1");
    EXPECT_EQ(verified.status, 0) << verified.output;
    const Captured rated = sandbox.run({"systemd-analyze", "security", "--offline=yes", "--threshold=30",
                                        sandbox.path("usr/lib/systemd/system/gpurund.service")});
    EXPECT_EQ(rated.status, 0) << rated.output << rated.error;
}

TEST(Units, TheWatchdogRunsOnlyWhileThereIsWork) {
    Simulation laptop("laptop", WithDaemon::no);
    sockaddr_un address{.sun_family = AF_UNIX};
    laptop.path("notify").copy(address.sun_path, sizeof address.sun_path - 1);
    const UniqueFd manager(socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    ASSERT_EQ(bind(manager.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    const auto hears = [&](std::string_view expected) {
        return eventually([&] {
            std::array<char, 256> message{};
            recv(manager.get(), message.data(), message.size() - 1, 0);
            return message.data() == expected;
        });
    };
    laptop.environment.set("NOTIFY_SOCKET", laptop.path("notify"));
    laptop.environment.set("WATCHDOG_USEC", "60000000");
    laptop.start_daemon();
    EXPECT_TRUE(hears("READY=1"));
    EXPECT_TRUE(hears("WATCHDOG_USEC=0"));
    laptop.run({"gpurunctl", "status"});
    EXPECT_TRUE(hears("WATCHDOG_USEC=60000000"));
    EXPECT_TRUE(hears("WATCHDOG_USEC=0"));
    EXPECT_EQ(laptop.stop_daemon(), 0);
}

} // namespace
} // namespace gpurun
