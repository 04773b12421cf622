"""The `surrogate` command. Calls that workers make are dispatched before click or pydantic loads."""

import sys


def main() -> None:
    args = sys.argv[1:]
    wants_help = args[1:] == ["--help"]
    if args[:1] in (["ask"], ["note"], ["output"]) and not wants_help:
        from surrogate.worker_call import call

        sys.exit(call(args))
    if args[:2] == ["guard", "--hook"] and "--help" not in args:
        from surrogate.guard.hook import main as hook

        sys.exit(hook(args[2:]))

    import atexit
    import gc

    # Imports and a night's events live until we exit, so looking among them for garbage is wasted time.
    gc.set_threshold(400_000)
    atexit.register(gc.freeze)

    from surrogate.cli.main import cli

    cli(prog_name="surrogate")


if __name__ == "__main__":
    main()
