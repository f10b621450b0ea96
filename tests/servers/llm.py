"""An OpenAI-compatible chat server on a local port, which answers as a function tells it to."""

import json
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace
from typing import NamedTuple


class Response(NamedTuple):
    status: int
    body: str
    headers: tuple = ()


def completion(text, input_tokens=100, output_tokens=10):
    usage = {"prompt_tokens": input_tokens, "completion_tokens": output_tokens}
    return Response(200, json.dumps({"choices": [{"message": {"role": "assistant", "content": text}}], "usage": usage}))


def in_turn(*script):
    """Answer with each response, or function of the request, in turn. The last one repeats."""
    left = list(script)

    def answer(request):
        step = left.pop(0) if len(left) > 1 else left[0]
        return step(request) if callable(step) else step

    return answer


@contextmanager
def chat_server(answer):
    """Yield the server's `url`, and the `requests` that it has had."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(request | {"authorization": self.headers["Authorization"]})
            response = answer(request) if self.path == "/v1/chat/completions" else Response(404, "")
            with suppress(ConnectionError):  # the client may have given up
                self.send_response(response.status)
                for header in response.headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(response.body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/v1", requests=requests)
        finally:
            server.shutdown()
