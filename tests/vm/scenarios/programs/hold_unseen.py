"""Keeps a node open without a descriptor to show for it, by leaving it in a socket's queue."""
import socket
import sys

sender, receiver = socket.socketpair()
with open(sys.argv[1], "rb") as node:
    socket.send_fds(sender, [b"."], [node.fileno()])
print("ready", flush=True)
sys.stdin.read()
