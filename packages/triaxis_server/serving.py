"""Running the service for one person at a terminal."""

import ipaddress
import os
import socket

import uvicorn
from fastapi import FastAPI

from triaxis import ConfigurationError
from triaxis_server.timings import record_spans


def listen(host: str, port: int) -> socket.socket:
    """Open the socket first, so that a browser that is sent there waits instead of failing. Port 0 is any free one."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "the host is unknown"
        raise ConfigurationError(f"Cannot listen on port {port} of {host}: {cause}.") from error


def is_private(listener: socket.socket) -> bool:
    """Say whether only this machine can reach a socket."""
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> tuple[str, int]:
    """Return the host and port by which a browser on this machine reaches a socket."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]" if ":" in host else host, port


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Answer requests until the process is interrupted. They are not logged, since their URLs name users."""
    record_spans()
    config = uvicorn.Config(app, log_level="warning", access_log=False, server_header=False, ws="none")
    uvicorn.Server(config).run(sockets=[listener])
