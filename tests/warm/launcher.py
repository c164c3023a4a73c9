"""`launcher.py SOCKET ARGUMENT...` has the server run `python ARGUMENT...`."""

import marshal
import os
import signal
import socket
import sys
from contextlib import suppress

files = []
for number in map(int, os.listdir("/dev/fd")):
    with suppress(OSError):  # One of them was the listing itself.
        os.fstat(number)
        files.append(number)

server = socket.socket(socket.AF_UNIX)
server.connect(sys.argv[1])
socket.send_fds(server, [b"."], files)
server.sendall(marshal.dumps((sys.argv[2:], dict(os.environ), os.getcwd(), files)))
for number in files:
    os.close(number)  # Or the other end of a pipe would not see the command close it.

replies = server.makefile()
pid = int(replies.readline())
for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(each, lambda number, frame: os.kill(pid, number))
os._exit(int(replies.readline()) % 256)
