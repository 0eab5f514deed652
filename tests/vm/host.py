#!/usr/bin/python3
"""Runs the test machine: host.py KERNEL INITRD ACPI_TABLE CONSOLE_LOG.

Prints what the guest writes to its second serial port, but passes lines that start with "qmp " to QEMU.
Succeeds if the guest's last line reports no failure.
"""
import json
import re
import select
import socket
import subprocess
import sys

SILENCE_LIMIT = 600

LAPTOP = """
-accel tcg -machine q35 -m 1024 -nodefaults -nic none -display none -no-reboot
-global ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off
-device VGA,addr=2
-device pcie-root-port,id=internal,chassis=1,addr=3
-device virtio-gpu-pci,bus=internal,addr=0.0,multifunction=on
-device ich9-intel-hda,bus=internal,addr=0.1
-device pcie-root-port,id=external,chassis=2,addr=4
""".split()

# The guest's clock counts instructions, one a nanosecond, and skips idle time. So what it measures does not
# depend on the host's load, and waiting is free.
VIRTUAL_TIME = "-icount shift=0,sleep=off -rtc clock=vm".split()

KERNEL_OPTIONS = "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests systemd.unit=scenarios.service"


def relay(guest, monitor):
    """Returns the last line printed, once QEMU has ended."""
    pending = {guest: b"", monitor: b""}
    last = ""
    monitor.sendall(b'{"execute": "qmp_capabilities"}')
    while ready := select.select(list(pending), [], [], SILENCE_LIMIT)[0]:
        source = ready[0]
        data = source.recv(65536)
        if not data and source is guest:
            return last
        *lines, pending[source] = (pending[source] + data).split(b"\n")
        for line in (line.decode(errors="replace").rstrip() for line in lines):
            if source is monitor:
                message = json.loads(line)
                if message.get("event") == "SUSPEND":
                    monitor.sendall(b'{"execute": "system_wakeup"}')
                elif "id" in message:
                    guest.sendall(line.encode() + b"\n")
            elif line.startswith("qmp "):
                monitor.sendall(line.removeprefix("qmp ").encode())
            else:
                print(last := line, flush=True)
    return ""


def main(kernel, initrd, acpi_table, console_log):
    guest, guest_end = socket.socketpair()
    monitor, monitor_end = socket.socketpair()
    qemu = subprocess.Popen(
        ["qemu-system-x86_64", *LAPTOP, *VIRTUAL_TIME, "-acpitable", f"file={acpi_table}",
         "-kernel", kernel, "-initrd", initrd, "-append", KERNEL_OPTIONS, "-serial", f"file:{console_log}",
         "-chardev", f"socket,id=guest,fd={guest_end.fileno()}", "-serial", "chardev:guest",
         "-chardev", f"socket,id=monitor,fd={monitor_end.fileno()}", "-mon", "monitor,mode=control"],
        pass_fds=[guest_end.fileno(), monitor_end.fileno()], stdin=subprocess.DEVNULL)
    guest_end.close()
    monitor_end.close()
    try:
        summary = re.fullmatch(r"\d+ passed, (\d+) failed", relay(guest, monitor))
    finally:
        qemu.kill()
        qemu.wait()
    if not summary:
        with open(console_log, errors="replace") as console:
            print(*console.readlines()[-40:], sep="")
        print("The guest stopped or hung before the end; its console is above.\n0 passed, 1 failed")
    return 0 if summary and summary[1] == "0" else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
