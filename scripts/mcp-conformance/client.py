"""The client that the conformance suite starts: the real binary, in a home of its own.

This file plays only the parts around llamero: a model that calls every tool that it is offered,
and an owner who runs `llamero login` when told to. It never speaks MCP or OAuth itself.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

SERVER = "suite"
MAX_LOGINS = 3
SAMPLES = {"number": 2, "integer": 2, "boolean": True, "array": [], "object": {}}
CLIENT_METADATA_URL = "https://conformance-test.local/client-metadata.json"
ANSWERS = {
    "elicitation-sep1034-client-defaults": "Accept\n",
    "sep-2322-client-request-state": "Yes\nYes\n",
}

SCENARIO = os.environ["MCP_CONFORMANCE_SCENARIO"]
CONTEXT: Json = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))


def sample_arguments(schema: Json) -> Json:
    return {
        name: SAMPLES.get(schema["properties"][name].get("type"), "sample")
        for name in schema.get("required", [])
    }


def calls_to_make(tools: list[Json]) -> list[tuple[str, Json]]:
    prefix = f"mcp__{SERVER}__"
    if "toolCalls" in CONTEXT:
        wanted = CONTEXT["toolCalls"]
        return [(prefix + call["name"], call["arguments"]) for call in wanted]
    offered = [tool["function"] for tool in tools]
    return [
        (tool["name"], sample_arguments(tool["parameters"]))
        for tool in offered
        if tool["name"].startswith(prefix)
    ]


def reply_to(request: Json) -> Json:
    messages = request["messages"]
    results = [message for message in messages if message["role"] == "tool"]
    calls = calls_to_make(request.get("tools", []))
    if results or not calls:
        for result in results:
            print("result:", result["content"], file=sys.stderr)
        return {"delta": {"content": "That is all."}, "finish_reason": "stop"}
    fragments = [
        {"index": index, "function": {"name": name, "arguments": json.dumps(arguments)}}
        for index, (name, arguments) in enumerate(calls)
    ]
    return {"delta": {"tool_calls": fragments}, "finish_reason": "tool_calls"}


class Model(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.answer("application/json", json.dumps({"data": [{"id": "scripted"}]}))

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        chunk = json.dumps({"choices": [reply_to(request)]})
        self.answer("text/event-stream", f"data: {chunk}\n\ndata: [DONE]\n\n")

    def answer(self, content_type: str, body: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def command(home: Path, *arguments: str) -> list[str]:
    return [os.environ["LLAMERO_BIN"], "--config", str(home), *arguments]


def ask(home: Path) -> str:
    """Returns what llamero logged."""
    asking = command(home, "ask", "--yes", "Use every tool.")
    typed = ""
    if SCENARIO in ANSWERS:
        # Only a chat has somebody to answer the server's form.
        asking, typed = command(home, "chat"), f"Use every tool.\n{ANSWERS[SCENARIO]}"
    done = subprocess.run(
        asking, input=typed, env={}, capture_output=True, text=True, check=False
    )
    print(done.stderr, end="", file=sys.stderr)
    if done.returncode != 0:
        sys.exit("The turn failed.")
    return done.stderr


def log_in(home: Path) -> None:
    arguments = ["login", SERVER]
    environment = {}
    if SCENARIO == "auth/basic-cimd":
        arguments += ["--client-id", CLIENT_METADATA_URL]
    elif SCENARIO == "auth/pre-registration":
        arguments += ["--client-id", CONTEXT["client_id"]]
        environment["LLAMERO_CLIENT_SECRET"] = CONTEXT["client_secret"]
    with subprocess.Popen(
        command(home, *arguments),
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    ) as login:
        for line in login.stdout or []:
            if line.startswith("http") and not visit(line.strip()):
                login.terminate()


def visit(link: str) -> bool:
    """The suite's login page sends a browser straight back to llamero."""
    if urllib.parse.urlsplit(link).hostname not in ("localhost", "127.0.0.1"):
        print("The link does not lead to the suite:", link, file=sys.stderr)
        return False
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        browser.open(link).close()
    except OSError as error:
        print("The browser got:", error, file=sys.stderr)
        return False
    return True


def main() -> None:
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    settings = {
        "model": {
            "provider": "openai",
            "name": "scripted",
            "base_url": f"http://127.0.0.1:{model.server_port}/v1",
            "context_window": "32k",
        },
        "mcp_servers": [{"name": SERVER, "url": sys.argv[1]}],
    }
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "settings.yaml").write_text(json.dumps(settings))
        logins = 0
        while f"llamero login {SERVER}" in ask(home):
            if logins == MAX_LOGINS:
                sys.exit("No login helped.")
            log_in(home)
            logins += 1


if __name__ == "__main__":
    main()
