"""An ACP tool call, as the calls that the guard knows."""

import shlex

from surrogate.agents.acp.profile import Json, dig, table, tables

GuardCall = tuple[str, dict[str, object]]

UNCLEAR = (
    "The request does not say what it would do, so the guard cannot check it. "
    "Use a shell command, or a file tool that names its file."
)
_PATH_KEYS = ("file_path", "filePath", "filepath", "path", "absolute_path")
_FOLDER_KEYS = ("workdir", "directory", "dir_path", "cwd")


def merged(call: Json, news: Json) -> Json:
    """An update leaves out what has not changed, and a request for permission often has only the id."""
    given = {key: value for key, value in news.items() if value and key != "rawOutput"}
    return call | given | {"rawInput": table(call, "rawInput") | table(news, "rawInput")}


def guard_calls(call: Json) -> list[GuardCall]:
    """All must be allowed. Empty if the call does not say what it would do: a title alone is only prose."""
    fields, paths = table(call, "rawInput"), _paths(call)
    if server := call.get("mcp"):
        return [(f"mcp__{server}__tool", fields)]
    if command := _command(fields):
        folder = next((fields[key] for key in _FOLDER_KEYS if fields.get(key)), None)
        return [("Bash", {"command": command} | ({"workdir": folder} if folder else {}))]
    match call.get("kind"):
        case "read" | "search":
            tool = "Read" if call["kind"] == "read" else "Grep"
            return [(tool, {**fields, "file_path": path}) for path in paths] or [(tool, fields)]
        case "think":
            return [("TodoWrite", {"title": call.get("title"), **fields})]
        case "edit" if isinstance(patch := fields.get("patchText"), str):
            return [("apply_patch", {"patch": patch})]
        case "edit":
            content = {"content": fields["content"]} if "content" in fields and len(paths) == 1 else {}
            return [("Write", {"file_path": path, **content}) for path in paths]
        case "delete" if paths:
            return [("Bash", {"command": shlex.join(["rm", "-r", "--", *paths])})]
        case "move" if len(paths) == 2:
            return [("Bash", {"command": shlex.join(["mv", "--", *paths])})]
        case "fetch":
            urls = fields.get("urls") or [fields.get("url")]
            return [("WebFetch", {"url": url}) for url in urls if url]
    return []


def shown(call: Json) -> str:
    return _command(table(call, "rawInput")) or str(call.get("title") or call.get("kind") or "a tool call")


def output_of(call: Json) -> str:
    texts = (dig(block, "content", "text") for block in tables(call, "content"))
    return "\n".join(text for text in texts if isinstance(text, str))


def _command(fields: Json) -> str:
    command, arguments = fields.get("command") or fields.get("cmd"), fields.get("args")
    more = list(map(str, arguments)) if isinstance(arguments, list) else []
    if isinstance(command, list):
        return shlex.join([*map(str, command), *more])
    return f"{command} {shlex.join(more)}".strip() if isinstance(command, str) else ""


def _paths(call: Json) -> list[str]:
    places = (*tables(call, "locations"), *tables(call, "content"))
    named = [*(place.get("path") for place in places), *(dig(call, "rawInput", key) for key in _PATH_KEYS)]
    return list(dict.fromkeys(path for path in named if path and isinstance(path, str)))
