"""The scripted model.

As an OpenAI-compatible host, it says back the last line that it is told, word by word. As Ollama,
it plays the story in story.py.
"""

import json
import re
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import story

PAUSE_SECONDS = 0.1


class Parrot(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path.startswith("/api/"):
            self.play_ollama({})
            return
        self.begin(200, "application/json")
        self.wfile.write(b'{"data": []}')

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.startswith("/api/"):
            self.play_ollama(request)
            return
        content = request["messages"][-1]["content"]
        if isinstance(content, list):
            images = sum(part["type"] == "image_url" for part in content)
            content = f"Images: {images}"
        line = content.splitlines()[-1]
        if line == "Fail.":
            self.begin(400, "application/json")
            self.wfile.write(b'{"error": {"message": "the parrot refuses"}}')
            return

        self.begin(200, "text/event-stream")
        for word in re.findall(r"\S+\s*", line):
            self.send({"choices": [{"delta": {"content": word}}]})
            if line.startswith("Slowly"):
                time.sleep(PAUSE_SECONDS)
        usage = {"prompt_tokens": 30, "completion_tokens": 5}
        self.send({"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": usage})
        self.wfile.write(b"data: [DONE]\n\n")

    def play_ollama(self, request: story.Json) -> None:
        response = json.dumps(story.respond(self.path, request))
        self.begin(200, "application/json")
        self.wfile.write(f"{response}\n".encode())

    def begin(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def send(self, event: object) -> None:
        self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Parrot)
    print(f"Listening on 127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
