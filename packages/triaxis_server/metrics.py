"""Counting and timing requests, for Prometheus."""

import time
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Histogram, generate_latest

_METHODS = ("GET", "HEAD", "POST")
_BUCKETS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    """One app's figures. Labels come from the routes, never from a request, so they are few and name no user."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self._requests = Counter(
            "triaxis_http_requests", "Requests answered.", ["method", "route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "triaxis_http_request_seconds", "Time to answer.", ["method", "route"], buckets=_BUCKETS, registry=registry
        )

    async def measure(self, request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        """Answer a request, and record it."""
        began = time.perf_counter()
        response = await call_next(request)
        method = request.method if request.method in _METHODS else "other"
        route = getattr(request.scope.get("route"), "path", "other")
        self._requests.labels(method, route, response.status_code).inc()
        self._seconds.labels(method, route).observe(time.perf_counter() - began)
        return response

    def exposition(self) -> Response:
        """Return the figures in Prometheus's text format."""
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)
