import shutil
import subprocess

import click
import pytest

from surrogate.cli.main import cli


def commands(command=cli, path=()):
    yield path
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, name), (*path, name))


def test_every_command_has_help_with_an_example_of_itself(quick):
    paths = list(commands())
    assert ("prefs", "add") in paths
    for path in paths:
        example = quick(*path, "--help").partition("Example:")[2]
        assert " ".join(("surrogate", *path)) in example, path


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        (
            "bash",
            'eval "$(surrogate completion bash)"; COMP_WORDS=(surrogate start --unt); COMP_CWORD=2\n'
            '_surrogate_completion surrogate; echo "${COMPREPLY[@]}"',
        ),
        (
            "zsh",
            'autoload -U compinit; compinit -uD; eval "$(surrogate completion zsh)"\n'
            "_describe() { print -r -- ${(P)3} }\n"
            "words=(surrogate start --unt); CURRENT=3; $_comps[surrogate]",
        ),
        ("fish", "surrogate completion fish | source; complete -C 'surrogate start --unt'"),
    ],
    ids=lambda value: value[:4],
)
def test_the_shell_completes_an_option(quick, shell, script):
    assert f"_SURROGATE_COMPLETE={shell}_complete" in quick("completion", shell)
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    done = subprocess.run([shell, "-c", script], capture_output=True, text=True)
    assert done.stdout.startswith("--until"), done.stderr


def test_help_lists_every_command_in_a_section_and_cuts_no_line_off(quick):
    shown = quick("--help")
    listed = {line.split()[0] for line in shown.partition("At bedtime:")[2].splitlines() if line[2:3].strip()}
    assert listed >= set(cli.list_commands(None)), "add the new command to SECTIONS in cli/main.py"
    assert "..." not in shown.partition("\n")[2] + quick("prefs", "--help").partition("\n")[2]
