"""Asks gpurund for leases, then connections, until it refuses. Prints how many it got, and keeps them."""
import itertools
import json
import resource
import socket
import sys

PATH, CARD = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


def connect():
    daemon = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    daemon.connect(PATH)
    return daemon


def ask(daemon, request):
    try:
        daemon.send(json.dumps(request).encode())
        return json.loads(daemon.recv(1 << 20))
    except ConnectionError:
        return {"error": "disconnected"}


def until_refused(attempt):
    for count in itertools.count():
        if "error" in attempt() or count == 20000:
            return print(count, flush=True)


def one_more_connection():
    connections.append(connect())
    return ask(connections[-1], {"call": "jobs"})


connections = [connect()]
until_refused(lambda: ask(connections[0], {"call": "lease", "gpu": CARD}))
until_refused(one_more_connection)
sys.stdin.read()
