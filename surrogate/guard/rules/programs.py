"""What programs are, apart from any red line: their other names, and which ones start others."""

from surrogate.guard.patterns import names


def _each(groups: dict[str, str]) -> dict[str, str]:
    return {other: name for name, others in groups.items() for other in others.split()}


ALIASES = _each({
    "tf": "team-flow @xulthekl/team-flow",
    "orca": "orca-ide orca-dev",
    "docker": "podman nerdctl buildah finch",
    "docker-compose": "podman-compose",
    "kubectl": "oc k microk8s.kubectl",
    "terraform": "tofu terragrunt opentofu",
    "python": "py pypy ipython",
    "node": "nodejs tsx ts-node",
    "fly": "flyctl",
    "vercel": "vc",
    "netlify": "netlify-cli ntl",
    "firebase": "firebase-tools",
    "serverless": "sls",
    "cdk": "aws-cdk cdktf",
    "eas": "eas-cli",
    "changeset": "@changesets/cli",
    "sentry-cli": "@sentry/cli",
    "railway": "@railway/cli",
    "ng": "@angular/cli",
    "claude": "@anthropic-ai/claude-code",
    "hf": "huggingface-cli",
    "gradle": "gradlew",
    "mvn": "mvnw",
    "make": "gmake",
    "sed": "gsed",
    "manage": "manage.py django-admin django",
    "setup": "setup.py",
    "mysql": "mariadb mycli",
    "psql": "pgcli",
    "mongosh": "mongo",
    "redis-cli": "valkey-cli",
    "sequelize": "sequelize-cli",
    "pre-commit": "pre_commit prek",
    "conda": "mamba micromamba",
    "apt": "apt-get aptitude",
    "surrogate": "decision-surrogate surrogate.__main__",
})  # fmt: skip

DRY_RUN = ("--dry-run", "--dryrun", "--dry", "--noop", "--what-if", "-DdryRun", "-dry-run")

# They change nothing, whatever their arguments say.
READERS = names("""
    ls cat head tail less more grep wc du df stat file tree diff cmp comm cut tr jq nl od xxd
    strings ps pgrep top
    uptime free uname whoami id hostname date type whereis man help test [ sleep printenv lsof ss
    netstat column
    md5sum sha256sum shellcheck cloc tokei bat journalctl dig nslookup ping echo pwd
""")

# After these programs and subcommands, a word such as `deploy` is only something's name.
TAKE_NAMES = names("""
    pytest unittest jest vitest mocha ava rspec phpunit eslint pylint flake8 mypy ruff black tldr touch tmux
    test help install add show search info view list get new generate describe explain doc docs
""")

# Programs whose names are also everyday subcommands, so that `todo write notes` wraps nothing.
EVERYDAY_WORDS = names("""
    . : alias apply_patch at auto batch bundle cap cd code command convert copilot date defaults del dep ed
    eval ex exec exit find fish forge func gist halt hostname http https hub install invoke kill lt mail
    modal mount pack parallel passwd patch pod port read reboot rename render repo retry return script
    security service set setup shift shutdown slack snap sort source split stack t task time timeout trap
    trash truncate unlink vault venv wall watch write zip
""")

# The options that take a value, and how many words come before the command.
WRAPPERS = {
    **dict.fromkeys(
        names("""nohup command builtin setsid unbuffer chronic busybox cross-env cross-env-shell corepack shx
            coproc noglob nocorrect torsocks proxychains proxychains4 fakeroot valgrind catchsegv"""),
        ("", 0),
    ),
    "env": ("-u --unset -C --chdir -S --split-string", 0),
    "sudo": ("-u --user -g --group -h -p -D --chdir", 0),
    "doas": ("-u", 0),
    "exec": ("-a", 0),
    "time": ("-f --format -o --output", 0),
    "timeout": ("-s --signal -k --kill-after", 1),
    "gtimeout": ("-s --signal -k --kill-after", 1),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n", 0),
    "stdbuf": ("-i -o -e", 0),
    "caffeinate": ("-t -w", 0),
    "taskset": ("", 1),
    "chrt": ("", 1),
    "repeat": ("", 1),
    "arch": ("-arch -d -e", 0),
    "flock": ("-w --timeout -E", 1),
    "strace": ("-e -o -p -s", 0),
    "xvfb-run": ("-s --server-args -n", 0),
    "sshpass": ("-p -f", 0),
    "ssh-agent": ("-t -a", 0),
    "dotenv": ("-e -f -c -v", 0),
    "env-cmd": ("-f -e", 0),
    "retry": ("-t --times -d --delay", 0),
}

_UV = """--with --with-requirements --with-editable --python -p --extra --group --only-group
    --package --project
    --directory --env-file --index --index-url --from"""
# The subcommands after which a command follows, and the options that take a value.
RUNNERS = {
    "uv": (("run", "tool run"), _UV),
    "poetry": (("run",), "-C --directory"),
    "pipx": (("run",), "--spec --python"),
    "conda": (("run",), "-n --name -p --prefix --cwd"),
    "nix": (("develop", "shell"), ""),
    "mise": (("exec", "x"), ""),
    "volta": (("run",), "--node --npm"),
    **dict.fromkeys(names("pipenv pdm hatch rye pixi devbox op doppler infisical dotenvx"), (("run",), "-e")),
    **dict.fromkeys(names("bundle direnv rbenv pyenv asdf fnm aws-vault opam"), (("exec",), "")),
}

# With yarn, pnpm and bun, any other word names one of the project's scripts.
PACKAGE_COMMANDS = names("""
    install i ci add remove rm uninstall update up upgrade publish unpublish pack link unlink info
    view why list
    ls outdated audit config set get cache store dedupe prune init create version help login logout
    owner tag npm
    global pm rebuild workspaces env setup deprecate dist-tag access self-update patch pub
""")

# How many of the words after the program may name a task.
TASK_RUNNERS = {
    **dict.fromkeys(names("just poe nx composer lerna"), 1),
    **dict.fromkeys(names("task invoke inv rake grunt gulp mage turbo doit moon"), 9),
    **dict.fromkeys(names("tox nox"), 0),
}
