"""What every scenario starts from: gpurun installed, two users logged in, and the card asleep."""
import json
import socket
import unittest
from pathlib import Path

import machine
from machine import attempt, run, wait_until

CONFIG = Path("/etc/gpurun/config.toml")
SOCKET = "/run/gpurun/socket"
MANAGER = "org.gpurun.Manager1 /org/gpurun/Manager1 org.gpurun.Manager1"  # For busctl.

# Programs. Each prints a line once it is under way, and ends when its standard input does.
USES_CARD = "sh -c 'exec 3<>/dev/nvidia0; echo ready; exec cat'"
IGNORES_CARD = "sh -c 'echo ready; exec cat'"


def launch(command, user="alice"):
    process = machine.start(command, user)
    assert machine.read_line(process) == "ready", f"{command} did not start"
    return process


def finish(process):
    process.stdin.close()
    process.wait(30)


def leases():
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as daemon:
        daemon.settimeout(30)
        daemon.connect(SOCKET)
        daemon.send(b'{"call": "leases"}')
        return json.loads(daemon.recv(1 << 20))["leases"]


def daemon_pid():
    return int(run("systemctl show --value -p MainPID gpurund"))


def restart_daemon():
    run("systemctl reset-failed gpurund")  # Forgets how often it has been started.
    run("systemctl restart gpurund")


def configure(text):
    CONFIG.parent.mkdir(exist_ok=True)
    CONFIG.write_text(text)
    run("systemctl reload gpurund")


def install():
    run("dpkg --install /packages/gpurun*.deb", timeout=600)
    run("udevadm settle")


class Scenario(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        for user in "alice", "bob":
            machine.log_in(user)
        if not Path("/usr/bin/gpurun").exists():
            install()

    def setUp(self):
        machine.begin_journal()
        attempt("systemctl reset-failed gpurund")
        self.addCleanup(self.end_programs)

    def end_programs(self):
        while machine.started:
            machine.end(machine.started.pop())

    def slow_resume(self, milliseconds):
        machine.wait_for_sleep()
        machine.set_resume_time(milliseconds)
        self.addCleanup(machine.set_resume_time, 0)

    def assert_sleeps_promptly(self):
        """Gives the time beyond the driver's own delay."""
        extra = machine.wait_for_sleep() - machine.DRIVER_DELAY
        self.assertLess(extra, 1)
        return extra

    def assert_nothing_left(self):
        wait_until(lambda: not leases(), "no lease is left", 5)
        machine.wait_for_sleep(5)
        self.assertEqual(machine.attribute("power/control"), "auto")
