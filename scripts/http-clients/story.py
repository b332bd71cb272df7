"""An Ollama that plays one story for the console: two subagents look into a failed backup."""

import json
import threading
import time
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

MODEL_BYTES = 5_200_000_000
ANSWER = (
    "The backup disk is full. Delete the snapshots from before May, and run it again."
)

# The sysadmin's answer waits for this, so that a test can look at a tree that is not whole.
may_finish = threading.Event()
loaded: dict[str, int] = {}


@dataclass
class Reply:
    """What the model answers, and the seconds that each phase takes."""

    text: str = ""
    calls: list[tuple[str, Json]] = field(default_factory=list)
    load: float = 0
    read: float = 0
    write: float = 0


def orchestrator(has_results: bool) -> Reply:
    if has_results:
        return Reply(ANSWER, read=0.5, write=0.7)
    tasks = [
        ("ask_librarian", {"prompt": "What does the runbook say of failed backups?"}),
        ("ask_sysadmin", {"prompt": "Find out why last night's backup failed."}),
    ]
    return Reply(calls=tasks, read=0.8, write=0.7)


def sysadmin(has_results: bool) -> Reply:
    if has_results:
        may_finish.wait()
        return Reply("It ran out of space at 03:41.", read=0.3, write=0.6)
    paths = ["logs/backup.log", "logs/disks.log"]
    calls = [("Read", {"path": path}) for path in paths]
    return Reply(calls=calls, load=1.2, read=0.5, write=0.5)


def librarian(has_results: bool) -> Reply:
    if has_results:
        return Reply("Delete snapshots older than six months.", read=0.3, write=0.4)
    return Reply(calls=[("Read", {"path": "runbook.md"})], read=0.4, write=0.3)


def scribe(has_results: bool) -> Reply:
    if has_results:
        return Reply("It is on the list.", read=0.1, write=0.1)
    note = {"path": "shopping.txt", "content": "A larger disk"}
    return Reply(calls=[("Write", note)], read=0.1, write=0.1)


def chat(request: Json) -> Json:
    messages = request["messages"]
    has_results = any(message["role"] == "tool" for message in messages)
    if "servers" in messages[0]["content"]:
        reply = sysadmin(has_results)
    elif "runbook" in messages[0]["content"]:
        reply = librarian(has_results)
    elif "You are the scribe" in messages[0]["content"]:
        reply = scribe(has_results)
    else:
        reply = orchestrator(has_results)
    loaded[request["model"]] = request["options"]["num_ctx"]
    time.sleep(reply.load + reply.read + reply.write)

    calls = [{"function": {"name": name, "arguments": it}} for name, it in reply.calls]
    return {
        "message": {"content": reply.text, "tool_calls": calls},
        "done": True,
        "prompt_eval_count": len(json.dumps([messages, request.get("tools")])) // 4,
        "eval_count": len(reply.text + json.dumps(calls)) // 4,
        "load_duration": int(reply.load * 1e9),
        "prompt_eval_duration": int(reply.read * 1e9),
        "eval_duration": int(reply.write * 1e9),
    }


def respond(path: str, request: Json) -> Json:
    match path:
        case "/api/chat":
            return chat(request)
        case "/api/show":
            return {"capabilities": ["completion", "tools"]}
        case "/api/finish":
            may_finish.set()
            return {}
        case _:
            sizes = {"size": MODEL_BYTES, "size_vram": MODEL_BYTES}
            models = [{"name": it, "context_length": loaded[it]} for it in loaded]
            return {"models": [model | sizes for model in models]}
