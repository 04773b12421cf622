"""An ACP agent that follows the script in its argument. It keeps its one conversation in the tree's .git.

A step is one of: say TEXT; run COMMAND, after asking; unasked COMMAND; request TOOL_CALL; form FORM;
update UPDATE; usd TOTAL; print TEXT; sleep SECONDS; error ERROR; exit CODE; end STOP_REASON.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

SCRIPT = json.loads(sys.argv[1])
SAVED = Path(".git/conversation" if Path(".git").is_dir() else "conversation")
OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")
]
state = {"done": 0, "heard": [], "updates": []}


class Cancelled(Exception):
    pass


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def save():
    SAVED.write_text(json.dumps(state))


def update(**fields):
    state["updates"].append(fields)
    send(method="session/update", params={"sessionId": "one", "update": fields})


def request(method, **params):
    send(id="mine", method=method, params={"sessionId": "one", **params})
    cancelled = False
    while "id" not in (reply := json.loads(sys.stdin.readline())):
        cancelled = True
    state["heard"].append(json.dumps(reply.get("result"), ensure_ascii=False))
    if cancelled:
        raise Cancelled
    return reply["result"]


def run(command, asks):
    call = {"toolCallId": f"call{state['done']}"}
    update(sessionUpdate="tool_call", **call, title="Run it", kind="execute", rawInput={"command": command})
    if asks and "allow_once" not in str(
        request("session/request_permission", toolCall=call, options=OPTIONS)
    ):
        update(sessionUpdate="tool_call_update", **call, status="failed")
        return
    done = subprocess.run(command, shell=True, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    state["heard"].append(done.stdout)
    content = [{"type": "content", "content": {"type": "text", "text": done.stdout}}]
    update(sessionUpdate="tool_call_update", **call, status="completed", content=content)


def take(kind, value):
    match kind:
        case "say":
            for part in (value[:2], value[2:]):
                update(sessionUpdate="agent_message_chunk", content={"type": "text", "text": part})
        case "run" | "unasked":
            run(value, asks=kind == "run")
        case "request":
            request("session/request_permission", toolCall={"toolCallId": "call", **value}, options=OPTIONS)
        case "form":
            state["asking"] = True
            request("elicitation/create", **value)
        case "usd":
            update(sessionUpdate="usage_update", used=1, size=9, cost={"amount": value, "currency": "USD"})
        case "update":
            update(**value)
        case "print":
            print(value, flush=True)
        case "sleep":
            time.sleep(value)
        case "exit":
            print("out of memory", file=sys.stderr)
            sys.exit(value)


def prompt(text):
    state["heard"].append(text)
    # The prompt has the answer to a form that was cancelled.
    state["done"] += state.pop("asking", False)
    for step in SCRIPT["steps"][state["done"] :]:
        save()
        ((kind, value),) = step.items()
        try:
            take(kind, value)
        except Cancelled:
            return {"result": {"stopReason": "cancelled"}}
        state.pop("asking", None)
        state["done"] += 1
        if kind in ("error", "end"):
            return {"error": value} if kind == "error" else {"result": {"stopReason": value}}
    return {"result": {"stopReason": "end_turn", "usage": {"totalTokens": 50}}}


for message in map(json.loads, iter(sys.stdin.readline, "")):
    reply = {"result": {}}
    match message.get("method"):
        case "initialize":
            reply = {"result": {"protocolVersion": 1, "agentCapabilities": {"loadSession": SCRIPT["loads"]}}}
        case "session/new":
            reply = {"result": {"sessionId": "one"}}
        case "session/load" if SAVED.exists():
            state = json.loads(SAVED.read_text())
            for old in state["updates"]:
                send(method="session/update", params={"sessionId": "one", "update": old})
        case "session/load":
            reply = {"error": {"code": -32002, "message": "No such session"}}
        case "session/prompt":
            reply = prompt(message["params"]["prompt"][0]["text"])
            save()
    if "id" in message:
        send(id=message["id"], **reply)
