"""Network clients. Reading is allowed anywhere; sending is allowed only to this machine."""

import os
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from surrogate.guard.patterns import matches
from surrogate.guard.programs.call import Call, Options, handles
from surrogate.guard.rules.programs import READERS
from surrogate.guard.rules.send import BROKERS, SENDS_ON_GET
from surrogate.guard.verdict import UNKNOWN, Denied, Unclear

_LOOPBACK = re.compile(r"([\w.-]+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|::1?")
_READS = ("", "GET", "HEAD", "OPTIONS")
_REMOTE_PATH = re.compile(r"[^/]*:")

_CURL_BODY = "-d --data --data-raw --data-binary --data-ascii --data-urlencode --json"
_CURL_UPLOAD = "-F --form --form-string -T --upload-file --mail-rcpt -Q --quote"
_CURL_FILES = "-o --output -D --dump-header -c --cookie-jar --output-dir --trace --trace-ascii --stderr"
_CURL_VALUED = f"""{_CURL_BODY} {_CURL_UPLOAD} {_CURL_FILES} -X --request -H --header -u --user
    -A --user-agent
    -e --referer -b --cookie -m --max-time --connect-timeout -w --write-out --retry --retry-delay --url -x
    --retry-max-time --proxy -K --config --cacert --cert -E --key --resolve --connect-to --unix-socket -r
    --range -C --continue-at --limit-rate --max-redirs --oauth2-bearer --noproxy --proto --mail-from"""
_WGET_BODY = "--post-data --post-file --body-data --body-file"
_WGET_FILES = "-O --output-document -P --directory-prefix -o --output-file"
_SSH_VALUED = "-b -c -D -E -e -F -i -J -L -l -m -o -p -R -S -W"


def is_local(address: str) -> bool:
    address = re.sub(f":{UNKNOWN}+(?=/|$)", "", address)  # a port from a variable
    try:
        host = (
            address
            if address == "::1"
            else urlsplit(address if "://" in address else f"//{address}").hostname
        )
    except ValueError:
        return False
    return bool(_LOOPBACK.fullmatch(host or ""))


def check_send(call: Call, addresses: Sequence[str]) -> None:
    for address in addresses or [UNKNOWN]:
        if address.startswith(UNKNOWN):
            raise Unclear("send", f"The guard cannot tell where `{call.name}` sends its data")
        if not is_local(address):
            line = "land" if re.search(r"/(pulls|merge_requests)/[^/]+/merge|/merges$", address) else "send"
            raise Denied(line, f"`{call.name}` sends to {address}")


def check_socket(path: str) -> None:
    if not is_local(path.split("/")[3]):
        raise Denied("send", f"{path} is a connection to another machine")


def _check_request(call: Call, method: str, urls: list[str], files: list[str]) -> str:
    if method.upper() not in _READS or any(SENDS_ON_GET.search(url) for url in urls):
        check_send(call, urls)
    for path in files:
        if path != "-":
            call.shell.write(path)
    return UNKNOWN


@handles("curl")
def _curl(call: Call) -> str:
    options = call.options(_CURL_VALUED)
    sends = options.has(_CURL_UPLOAD) or (options.has(_CURL_BODY) and not options.has("-G --get"))
    methods = [method for method in options.values("-X --request") if method.upper() not in _READS]
    urls = options.words + options.values("--url") + options.values("-x --proxy")
    if options.has("-K --config") and not urls:
        raise Unclear("send", "The guard cannot see curl's request", "Give it on the command line.")
    files = options.values(_CURL_FILES) + ["download"] * (
        options.has("-O") and not options.has("--output-dir")
    )
    return _check_request(call, "POST" if sends else "".join(methods), urls, files)


@handles("wget")
def _wget(call: Call) -> str:
    options = call.options(f"{_WGET_BODY} {_WGET_FILES} --method --header -T --timeout -t --tries -U --user")
    method = "POST" if options.has(_WGET_BODY) else options.value("--method")
    files = options.values(_WGET_FILES) or ["download"] * (not options.has("--spider"))
    return _check_request(call, method, options.words, files)


@handles("http https xh xhs httpie curlie")
def _httpie(call: Call) -> str:
    options = call.options(
        "-a --auth -A --auth-type -o --output --session -p --print --timeout --verify --raw"
    )
    words = options.words
    method = words.pop(0) if words[1:] and words[0].isalpha() and words[0] != "localhost" else ""
    fields = any(re.match(r"[^=:@]*(=(?!=)|:=|@)", item) for item in words[1:])
    if options.has("--offline") or not words:
        return UNKNOWN
    url = "localhost" + words[0] if words[0].startswith(":") else words[0]
    method = method or ("POST" if fields or call.stdin or options.has("--raw") else "")
    return _check_request(call, method, [url], options.values("-o --output"))


@handles("nc ncat netcat telnet socat websocat wscat grpcurl swaks")
def _raw(call: Call) -> str:
    options = call.options("-w -p -q -s -i -d -H -x -t -m -h --server -c --connect -proto -import-path")
    hosts = options.values("-h --server --connect" + " -c" * (call.name == "wscat")) or options.words[:1]
    if call.name == "socat":
        hosts = re.findall(
            r"(?i)\b(?:tcp|udp|ssl|openssl)\d?(?:-connect)?:([^:,]+)", " ".join(call.args)
        ) or ["::1"]
    only_looks = (
        options.has("-z -l") if call.name.startswith("n") else {"list", "describe"} & set(options.words)
    )
    if not only_looks:
        check_send(call, hosts)
    return UNKNOWN


@handles(*BROKERS)
def _broker(call: Call) -> str:
    sends, server = BROKERS[call.name]
    if matches(sends, call.args) and not call.rehearses():
        given = call.options(server).values(server)
        given += [call.shell.variables[name] for name in server.split() if name in call.shell.variables]
        hosts = [host for value in given for host in value.removeprefix("brokers=").split(",")]
        check_send(call, hosts or ["localhost"])
    return UNKNOWN


@handles("ab hey oha")
def _load_tester(call: Call) -> str:
    options = call.options("-m --method -p -u -d -D -H -T -C -A -a")
    method = "POST" if call.name == "ab" and options.has("-p -u") else options.value("-m --method")
    return _check_request(call, method, [word for word in options.words if "://" in word], [])


@handles("openssl")
def _openssl(call: Call) -> None:
    if call.args[:1] == ["s_client"] and (call.stdin or "").strip() not in ("", "Q"):
        check_send(call, call.options("-connect").values("-connect"))


@handles("ssh mosh")
def _ssh(call: Call) -> str:
    options = call.options(_SSH_VALUED, stop=True)
    remote = " ".join(Options(options.words[1:], _SSH_VALUED, stop=True).words)
    reads = remote.partition(" ")[0] in READERS and not re.search("[;&|>`$\n]", remote)
    if options.has("-R") or (remote and not reads) or call.stdin:
        raise call.crosses("send", "acts on another machine")
    return UNKNOWN


@handles("scp rsync")
def _remote_copy(call: Call) -> str:
    valued = "-e --rsh --exclude --include --filter -f --exclude-from --files-from --chmod --port"
    options = call.options(valued if call.name == "rsync" else "-P -i -o -F -J -l -c")
    *sources, target = options.words or [""]
    if not sources or options.has("-n --dry-run --list-only"):
        return UNKNOWN
    if _REMOTE_PATH.match(target):
        raise call.crosses("send", "copies files to another machine")
    call.shell.write(target)
    for source in sources:
        if any(name.startswith("--del") for name, _ in options.given):
            call.shell.delete(os.path.join(target, os.path.basename(source)))
        if options.has("--remove-source-files"):
            call.shell.delete(source)
    return UNKNOWN
