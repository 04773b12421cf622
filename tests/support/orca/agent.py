"""A scripted `claude` for the stand-in's terminals. It obeys the spec, and runs the hooks of `--settings`.

A step is ["run", command], ["ask", text, options], ["done", body, outcome], ["send", flags...], ["idle"]
or ["crash"]. What it hears goes to the file `heard`.
"""

import json
import os
import re
import shlex
import subprocess
import sys

folder, args = sys.argv[1], sys.argv[2:]
hooks = []
if any(arg.startswith("--add-dir") for arg in args):
    sys.exit("The real one asks a person whether to trust that folder.")
if "--settings" in args:
    with open(args[args.index("--settings") + 1]) as file:
        settings = json.load(file)
    hooks = settings["hooks"]["PreToolUse"]
    os.chdir(settings["permissions"]["additionalDirectories"][0])


def hear(text):
    with open(f"{folder}/heard", "a") as heard:
        print(text, file=heard)


def bash(command, hooks=hooks):
    call = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}, "cwd": os.getcwd()})
    for group in hooks:
        if group["matcher"] == "*" or re.fullmatch(group["matcher"], "Bash"):
            hook = group["hooks"][0]["command"]
            said = subprocess.run(hook, shell=True, input=call, capture_output=True, text=True)
            if said.returncode == 2 or '"deny"' in said.stdout:
                return hear(f"refused: {said.stdout}{said.stderr}")
    return subprocess.run(
        command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True
    ).stdout


def orca(*words):
    # Hooks are slow to start, so most tests spare them here.
    command = shlex.join(["orca", "orchestration", *words, "--json"])
    return json.loads(bash(command, hooks if preamble["vets_mail"] else []))


def idle():
    if not sys.stdin.readline():
        sys.exit()
    for message in orca("check")["result"]["messages"]:
        hear(message["body"])


preamble = json.loads(sys.stdin.readline())
hear(preamble["spec"])
capability = ("--dispatch-capability", preamble["capability"])
ids = ("--task-id", preamble["task"], "--dispatch-id", preamble["dispatch"])
for step in preamble["script"]:
    match step:
        case ["run", command]:
            bash(command)
        case ["ask", text, options, *after_hold]:
            answer = orca("ask", *capability, f"--question={text}", "--options", ",".join(options))["answer"]
            hear(answer)
            if answer.startswith("HOLD"):
                orca("send", *capability, "--type", "escalation", "--subject", "HOLD at the question")
                for command in after_hold:
                    bash(command)
                idle()
        case ["done", body, outcome]:
            report = ("--type", "worker_done", "--subject", "done", f"--body={body}", "--outcome", outcome)
            orca("send", *capability, *ids, *report)
        case ["send", *flags]:
            orca("send", *(preamble["capability"] if flag == "CAPABILITY" else flag for flag in flags))
        case ["idle"]:
            idle()
        case ["crash"]:
            os._exit(1)
sys.stdin.read()
