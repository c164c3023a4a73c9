"""A TCP proxy on loopback that can fall silent, as a NAT or a failover does."""

import re
import socket
import threading
from contextlib import suppress


class Proxy:
    def __init__(self, server):
        self._target = "127.0.0.1", server.port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets, self._silenced = [], set()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        for each in [self._listener, *self._sockets]:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def in_front_of(self, url):
        return re.sub(rf":{self._target[1]}(?=[/,])", f":{self._listener.getsockname()[1]}", url)

    def point_at(self, server):
        """Send new connections there, as an address that follows the primary does."""
        self._target = "127.0.0.1", server.port

    def silence(self):
        """Let the open connections pass nothing more, though they stay open. New ones work."""
        self._silenced.update(self._sockets)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection(self._target)
                except OSError:
                    client.close()
                    continue
                self._sockets += [client, server]
                for ends in ((client, server), (server, client)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError):
            while data := source.recv(2**16):
                if source not in self._silenced:
                    sink.sendall(data)
        if source not in self._silenced:
            with suppress(OSError):
                sink.shutdown(socket.SHUT_RDWR)
            source.close()
