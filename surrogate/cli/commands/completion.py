"""`surrogate completion`."""

import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print the script with which a shell completes commands and options.

    \b
    Example:
      eval "$(surrogate completion bash)"    # in ~/.bashrc
      eval "$(surrogate completion zsh)"     # in ~/.zshrc, after compinit
      surrogate completion fish | source     # in ~/.config/fish/config.fish
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(ctx.find_root().command, {}, "surrogate", "_SURROGATE_COMPLETE").source())
