"""The HTTP API. What may hold a person's words travels in a body, which proxies do not log."""
