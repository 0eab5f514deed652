"""The Debian packages: install, upgrade, remove and purge."""
import os
import unittest

import machine
from machine import PCI, attempt, run, wait_for_sleep
from scenario import CONFIG, USES_CARD, daemon_pid, finish, install, launch, leases


def machine_state():
    """A line for each thing that a package could leave changed."""
    files = run(r"find /etc /usr /var/lib /run -xdev"
                r" \( -path /var/lib/dpkg -o -path /run/systemd -o -path /run/udev \) -prune"
                r" -o -type d -printf '%p/\n' -o -printf '%p %m %s %l\n'")
    units = run("systemctl list-units --all --plain --no-legend '*gpurun*'")
    programs = attempt("pgrep -l gpurun").stdout
    power = [f"{path} {path.read_text().strip()}" for path in PCI.glob("*/power/control")]
    return {*(files + units + programs).splitlines(), *power, *os.listdir("/sys/kernel/tracing/instances"),
            *os.listdir("/sys/module")}


class Scenarios(unittest.TestCase):
    maxDiff = None

    def test_install_upgrade_remove_purge(self):
        machine.begin_journal()
        found = machine_state()
        self.assertFalse(machine.asleep(), "without gpurun, nothing lets this card sleep")

        run("dpkg --install /packages/earlier.deb")
        run("systemctl is-active gpurund.service")
        run("systemctl is-enabled gpurund.service")
        wait_for_sleep()

        program = launch(f"gpurun -d {USES_CARD}", "root")
        earlier_daemon = daemon_pid()
        CONFIG.parent.mkdir(exist_ok=True)
        CONFIG.write_text('[power]\nwake_grace = "10s"\n')
        install()
        self.assertNotIn(daemon_pid(), (0, earlier_daemon))
        self.assertEqual([lease["pid"] for lease in leases()], [program.pid])
        self.assertEqual(run("optirun printenv GPURUN_GPU").strip(), machine.CARD)
        self.assertEqual(run("systemctl list-units --failed --no-legend"), "")

        run("dpkg --remove gpurun gpurun-compat")
        self.assertIsNone(program.poll())
        finish(program)
        self.assertEqual(attempt("pgrep -l gpurun").stdout, "")
        self.assertTrue(CONFIG.exists())

        run("dpkg --purge gpurun gpurun-compat")
        left = machine_state()
        self.assertEqual({"gone": found - left, "new": left - found}, {"gone": set(), "new": set()})
