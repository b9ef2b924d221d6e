"""Serves "hello" over TLS on a loopback port, from a forked process for each connection."""

import socketserver
import ssl
import sys

context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("rsa.crt", "rsa.pem")


class Hello(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        try:
            with context.wrap_socket(self.request, server_side=True) as connection:
                connection.recv(4096)
                connection.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 5\r\n\r\nhello")
        except OSError:
            pass  # The test first connects only to see that the port is open.


socketserver.ForkingTCPServer(("127.0.0.1", int(sys.argv[1])), Hello).serve_forever()
