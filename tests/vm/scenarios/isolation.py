"""--isolate is enforced or refused."""
import time
from pathlib import Path

from machine import (CARD, EXTERNAL, INTEGRATED, PCI, attempt, notes, plug_external, read_line, recorded_wakes,
                     run, unplug_external)
from scenario import IGNORES_CARD, Scenario, launch, restart_daemon


def render_node(device):
    return "/dev/dri/" + next((PCI / device / "drm").glob("render*")).name


def can_open(launcher, node, user="alice"):
    opened = attempt(f"{launcher} sh -c 'true <{node}'", user)
    assert opened.returncode == 0 or "Operation not permitted" in opened.stderr, opened.stderr
    return opened.returncode == 0


class Scenarios(Scenario):
    def assert_refused(self, done, cause):
        self.assertEqual((done.returncode, done.stdout), (125, ""), done.stderr)
        self.assertIn(cause, done.stderr)

    def test_integrated_program_cannot_open_or_wake_the_card(self):
        self.assertTrue(can_open("gpurun -i", "/dev/nvidia0"), "the environment alone stops nothing")
        with recorded_wakes() as wakes:
            for node in "/dev/nvidia0", "/dev/nvidiactl", render_node(CARD):
                self.assertFalse(can_open("gpurun -i --isolate", node), node)
            self.assertFalse(can_open("gpurun -i --isolate setsid -w", "/dev/nvidia0", "root"))
            for node in render_node(INTEGRATED), "/dev/urandom", "/dev/ptmx":
                self.assertTrue(can_open("gpurun -i --isolate", node), node)
        self.assertEqual(wakes, [])

    def test_discrete_program_has_only_its_card(self):
        for node in "/dev/nvidia0", "/dev/nvidiactl", render_node(CARD):
            self.assertTrue(can_open("gpurun -d --isolate", node), node)
        self.assertFalse(can_open("gpurun -d --isolate", render_node(INTEGRATED)))
        self.assert_nothing_left()

    def test_reservation_has_only_its_card(self):
        self.assertTrue(can_open("gpurun --gpus 1 --isolate", "/dev/nvidia0"))
        self.assertFalse(can_open("gpurun --gpus 1 --isolate", render_node(INTEGRATED)))

    def test_limit_outlasts_the_daemon_and_covers_later_cards(self):
        self.addCleanup(unplug_external)
        program = launch("gpurun -i --isolate sh -c 'echo ready; while read n; do cat $n 2>&1; done'")
        restart_daemon()
        run("systemctl daemon-reload")
        plug_external()
        for node in "/dev/nvidia0", render_node(EXTERNAL):
            program.stdin.write(node + "\n")
            self.assertIn("Operation not permitted", read_line(program))

    def test_program_keeps_its_pid_and_its_users_limits_and_leaves_no_scope(self):
        begin = time.monotonic()
        program = launch(f"gpurun -i --isolate {IGNORES_CARD}")
        middle = time.monotonic()
        launch(f"gpurun -i {IGNORES_CARD}")
        notes.append(f"isolating adds {(2 * middle - begin - time.monotonic()) * 1000:.0f} ms to a launch")
        self.assertIn("/user-1000.slice/gpurun-isolated-", Path(f"/proc/{program.pid}/cgroup").read_text())
        self.end_programs()
        time.sleep(1)
        self.assertNotIn("gpurun-isolated", run("systemctl list-units --all --type=scope"))

    def test_refused_where_it_would_not_hold(self):
        self.assert_refused(attempt("gpurun -i --isolate systemd-run --user --scope echo ran", "alice"), "cgroup")
        self.assert_refused(attempt("gpurun -i --isolate echo ran 7</dev/nvidia0", "alice"), "descriptor 7")
        self.assert_refused(attempt("gpurun -i --isolate gpurun -d --isolate echo ran", "alice"), "withheld")
        self.assert_refused(attempt("systemd-run -q --pipe --uid=alice gpurun -i --isolate echo ran"), ".service")

    def test_refused_for_a_script_that_starts_flatpak(self):
        for name, text in ("flatpak", "echo ran"), ("editor", 'exec flatpak run org.example.Editor "$@"'):
            script = Path("/usr/bin", name)
            script.write_text(f"#!/bin/sh\n{text}\n")
            script.chmod(0o755)
            self.addCleanup(script.unlink)
        self.assert_refused(attempt("gpurun -i --isolate editor", "alice"), "cgroup")

    def test_refused_without_the_daemon(self):
        self.addCleanup(run, "systemctl start gpurund.socket gpurund")
        run("systemctl stop gpurund.socket gpurund")
        self.assert_refused(attempt("gpurun -i --isolate echo ran", "alice"), "system daemon")
