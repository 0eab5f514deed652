"""Looking never wakes the card."""
import time

from machine import CARD, INTEGRATED, attempt, ctl, end, read_line, recorded_wakes, run, start
from scenario import MANAGER, Scenario, restart_daemon

READ_ONLY_COMMANDS = ("list {}", "status {}", "explain {} ls", "rule list {}", "why {}", "doctor {}", "record {}",
                      "jobs {}", "topology {}", "desktop status {}")
SWITCHEROO = "net.hadess.SwitcherooControl /net/hadess/SwitcherooControl"


class Scenarios(Scenario):
    def test_control_lspci_is_seen_to_wake_the_card(self):
        with recorded_wakes() as wakes:
            run("lspci")
        self.assertTrue(any("lspci" in wake and CARD in wake for wake in wakes), wakes)

    def test_daemon_start(self):
        # As at boot: the daemon has never seen the card awake.
        run("systemctl stop gpurund")
        run("sh -c 'rm -f /run/gpurun/identity-*'")
        with recorded_wakes() as wakes:
            restart_daemon()
            run("systemctl reload gpurund")
            time.sleep(60)
        self.assertEqual(wakes, [])

    def test_read_only_commands(self):
        for command in READ_ONLY_COMMANDS:
            with recorded_wakes() as wakes:
                for user, option in ("alice", ""), ("root", "--json"):
                    done = attempt(f"gpurunctl {command.format(option)}", user)
                    # doctor's status says that it has found something.
                    self.assertTrue(done.stdout and done.returncode <= command.startswith("doctor"), done)
            self.assertEqual(wakes, [], command)
        self.assertEqual({gpu["pci"]: gpu["power"] for gpu in ctl("list")["gpus"]}[CARD], "suspended")

    def test_watch(self):
        with recorded_wakes() as wakes:
            watch = start("gpurunctl watch --json")
            self.assertTrue(read_line(watch))
            time.sleep(10)
            self.assertIsNone(watch.poll())
            end(watch)
        self.assertEqual(wakes, [])

    def test_bus_queries(self):
        with recorded_wakes() as wakes:
            paths = run("busctl tree --list org.gpurun.Manager1", "alice").split()
            self.assertEqual(sum("/gpu/" in path for path in paths), 2)
            properties = "".join(run(f"busctl introspect org.gpurun.Manager1 {path}", "alice")
                                 for path in paths if "Manager1" in path)
            self.assertIn("D3cold", properties)
            run(f"busctl call {MANAGER.rpartition(' ')[0]} org.freedesktop.DBus.ObjectManager GetManagedObjects",
                "alice")
            for call in f"GetGpu s {CARD}", "ListLeases":
                run(f"busctl call {MANAGER} {call}", "alice")
            self.assertIn('"integrated"', run(f"busctl call {MANAGER} Inspect assas 1 ls / 1 PATH=/usr/bin", "alice"))
            self.assertIn("NVIDIA", run(f"busctl get-property {SWITCHEROO} {SWITCHEROO.split()[0]} GPUs", "alice"))
        self.assertEqual(wakes, [])

    def test_200_integrated_launches(self):
        with recorded_wakes() as wakes:
            both = "gpurun printenv GPURUN_GPU; gpurun -i printenv GPURUN_GPU"
            chosen = run(f"sh -ec 'for i in $(seq 100); do {both}; done'", "alice", timeout=600).split()
            run("gpurun --dry-run --discrete true", "alice")
        self.assertEqual(chosen, [INTEGRATED] * 200)
        self.assertEqual(wakes, [])
