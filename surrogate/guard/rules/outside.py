"""Changing the machine beyond the task's tree."""

from surrogate.guard.patterns import Table, names

COMMANDS = Table({
    # Installing for the whole user or system
    "apt dnf yum zypper apk brew port snap flatpak nix-env choco winget": """install|reinstall
        remove|uninstall|purge, upgrade|dist-upgrade|update|autoremove|add|del|link|unlink|tap|cleanup
        services start|stop|restart""",
    "dpkg rpm": "-i|--install|-r|--remove|-P|--purge|-*U|-e|-iv|-ivh",
    "pacman": "-S|-Sy|-Syu|-Syyu|-*R|-*U",
    "npm pnpm yarn bun": """install|i|add|uninstall|remove|rm|update|up -*g|--global|--location=global
        global add|remove|upgrade, link $, config set|delete !--location=project, set !--location=project
        login|adduser|logout|self-update""",
    "pip": "install|uninstall --user|--break-system-packages, config set|unset !--site",
    "pipx": "install|uninstall|upgrade*|inject|ensurepath",
    "uv": "tool install|uninstall|upgrade|update-shell, pip install|uninstall --system, self update",
    "poetry": "self add|update|remove, config * * !--local",
    "cargo": "install|uninstall !--root !--list, login",
    "go": "env -w, install *@*",
    "gem": "install|uninstall !--install-dir !-i",
    "composer": "global require|remove|update",
    "dotnet": "tool install|update|uninstall -g|--global",
    "conda": "init, config --add|--set|--append|--remove, env remove",
    "rustup": "default *, self update|uninstall, toolchain uninstall",
    "pyenv rbenv asdf nodenv": "global *, uninstall",
    "nvm": "alias default, uninstall",
    "mise": "use -g|--global",
    # The user's settings
    "gh glab": "auth login|logout|refresh|setup-git|switch, config|alias set, extension install|remove",
    "docker helm": "login|logout, registry login, context use",
    "kubectl": "config set*|use-context|delete-*|unset|rename-context",
    "aws": "configure set|import",
    "gcloud": "config set|unset",
    "defaults": "write|delete",
    "gsettings dconf": "set|write|reset",
    "security": "add-*|delete-*|import",
    "ssh-keygen": "-R, !-f !-l !-F !-y",
    "gpg": "--import|--gen-key|--full-generate-key|--delete-key|--delete-secret-keys",
    "code": "--install-extension|--uninstall-extension",
    # The system
    "crontab": "!-l",
    "systemctl": """start|stop|restart|reload|enable|disable|mask|unmask
        daemon-reload|reboot|poweroff|suspend|edit""",
    "service": "* start|stop|restart|reload",
    "launchctl": "load|unload|bootstrap|bootout|enable|disable|submit|remove|kickstart|setenv",
    "sysctl": "-w|-p, *=*",
    "mount": "*",
    "iptables ip6tables": "-A|-I|-D|-F|-P",
    "ufw": "enable|disable|allow|deny|delete|reset",
    "kill": "-1 $",
    """at batch systemd-run shutdown reboot halt poweroff umount useradd userdel usermod adduser
        groupadd passwd
        chsh visudo update-alternatives ldconfig ssh-copy-id sudoedit""": "...",
})  # fmt: skip

# Programs that write their operands: the options that take a value, and the first operand written.
WRITERS = {
    "touch": ("-d -t -r --date --reference", 0),
    **dict.fromkeys(names("mkfifo ed ex vi vim nvim nano dos2unix unix2dos"), ("-c --cmd -u -m", 0)),
    **dict.fromkeys(names("venv virtualenv"), ("-p --python --prompt", 0)),
    "fallocate": ("-l", 0),
    "split": ("-l -b -n -a", 1),
    "rename": ("", 1),
    "sd": ("", 2),
    **dict.fromkeys(names("convert magick"), ("", -1)),
}

# With any program, these name a place to write to.
OUTPUT_OPTIONS = names("""
    -o -out -keyout --output --out --outfile --outFile --out-file --output-file --outdir --outDir --out-dir
    --output-dir --output-path --dest --destination --dist-dir --target-dir --target --install-dir --site-dir
    --pack-destination --junitxml --junit-xml --log-file --logfile --basetemp -coverprofile --cov-report
""")

REWRITES_OPERANDS = Table({
    "black isort rustfmt autoflake pyupgrade": "!--check !--diff !--check-only",
    "ruff": "format !--check !--diff, --fix",
    "prettier eslint biome stylelint rubocop markdownlint": "--write|-*w|--fix|-a|-A",
    "gofmt goimports shfmt": "-w",
    "yq clang-format autopep8 yapf": "-i|--in-place|--inplace",
    "uv cargo": "venv|init|new",
    "ssh-keygen": "-t",
    "7z 7za": "a|u",
    "coverage mkdocs": "html|build",
})  # fmt: skip

CHANGES_ITS_FOLDER = Table({
    "npm pnpm yarn bun": "install|i|ci|add|remove|rm|uninstall|update|version|init|dedupe|prune",
    "uv poetry pdm pipenv bundle composer": "add|remove|sync|install|lock|update|require|build|version",
    "cargo go": "add|remove|update|fmt|fix|build|clean|get|generate, mod tidy|init|vendor",
    "make": "...",
})  # fmt: skip
