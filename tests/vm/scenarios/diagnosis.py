"""why, watch, doctor and record on a real kernel, with the daemon in its hardened unit."""
import json
import time
from pathlib import Path

from machine import (AUDIO, CARD, asleep, attempt, attribute, ctl, notes, run, set_attribute, start,
                     wait_for_sleep, wait_until)
from scenario import USES_CARD, Scenario, daemon_pid, finish, launch, restart_daemon


def why(user="alice"):
    return ctl("why", user)["gpus"][0]


def wakers(user="alice"):
    return [(waker["by"], waker["name"], waker["count"]) for waker in why(user)["wakers"]]


def context_switches(pid):
    lines = [line for task in Path(f"/proc/{pid}/task").iterdir() for line in (task / "status").open()]
    return sum(int(line.split()[1]) for line in lines if "ctxt_switches" in line)


class Scenarios(Scenario):
    def setUp(self):
        super().setUp()
        wait_for_sleep()
        restart_daemon()  # Forgets earlier wakes.
        wait_until(lambda: not ctl("why")["notes"], "the daemon traces wakes and sees every process")
        self.let_sleep()

    def let_sleep(self):
        wait_for_sleep()
        time.sleep(1)

    def test_a_poller_is_named_after_it_has_gone(self):
        for _ in range(3):
            run("lspci", "alice")
            self.let_sleep()
        self.assertEqual(wakers(), [("process", "lspci", 3)])
        self.assertEqual(why()["causes"][0]["effect"], "wakes-it")
        notes.append(why()["causes"][0]["summary"])

    def test_each_kind_of_wake_is_counted_once(self):
        for command in ("cat /dev/null /proc/driver/nvidia/gpus/*/information", "dd if=/dev/nvidia0 count=0",
                        "gpurun -d sleep 2"):
            run(command, "alice")
            self.let_sleep()
        self.assertEqual(wakers(), [("process", "cat", 1), ("process", "dd", 1), ("daemon", "", 1)])

    def test_another_users_program_is_seen_but_not_named(self):
        run("cp /bin/sh secret-name", "bob")
        program = launch("./secret-name -c 'exec 3<>/dev/nvidia0; echo ready; read _' secret-argument", "bob")
        self.assertEqual([holder["pid"] for holder in why()["holders"]], [program.pid])
        self.assertEqual(wakers(), [("process", "", 1)])
        for command in "why", "why --json", "status --json", "watch --duration 1s", "record":
            self.assertNotIn("secret", run(f"gpurunctl {command}", "alice"))
        for user in "bob", "root":
            self.assertEqual(wakers(user), [("process", "secret-name", 1)])

    def test_watch_follows_a_launch(self):
        watch = start("gpurunctl watch --json --duration 20s")
        time.sleep(4)
        program = launch(f"gpurun -d {USES_CARD}")
        time.sleep(5)
        finish(program)
        events = [event for event in map(json.loads, watch.stdout) if event["gpu"] == CARD]
        self.assertLessEqual({"woken", "launched", "opened", "closed", "ended"}, {e["event"] for e in events})
        self.assertEqual(events[-1]["wakes"], 1)
        self.assertAlmostEqual(events[-1]["share_asleep"], 0.73, delta=0.08)

    def test_the_daemon_does_not_run_while_the_card_sleeps(self):
        run("gpurunctl watch --duration 2s", "alice")
        time.sleep(5)
        pid = daemon_pid()
        time.sleep(1)
        before = context_switches(pid)
        time.sleep(100)
        self.assertEqual(context_switches(pid), before)

    def test_doctor_mends_a_sound_function_that_is_forced_on(self):
        self.addCleanup(set_attribute, "power/control", "auto", AUDIO)
        set_attribute("power/control", "on", AUDIO)
        self.assertEqual(why()["causes"][0]["id"], "sibling")
        self.assertIn("sudo", attempt("gpurunctl doctor --fix --yes", "alice").stderr)
        self.assertFalse(asleep())
        run("gpurunctl doctor --fix --yes")
        wait_for_sleep()

        set_attribute("power/control", "on", AUDIO)
        run("udevadm control --reload")
        run(f"udevadm trigger --settle --action=add /sys/bus/pci/devices/{AUDIO}")
        self.assertEqual(attribute("power/control", AUDIO), "auto")
        run("gpurunctl doctor --undo")
        self.assertEqual(attribute("power/control", AUDIO), "on")
        self.assertEqual(list(Path("/etc/udev/rules.d").glob("*gpurun*")), [])

    def test_a_recording_names_nobody(self):
        launch(f"gpurun -d {USES_CARD}")
        recording = run("gpurunctl record", "alice")
        self.assertIn(f'address = "{CARD}"', recording)
        for private in "alice", "bob", "GPU-00000000", Path("/proc/sys/kernel/random/boot_id").read_text():
            self.assertNotIn(private.strip(), recording)
