"""Where the command starts."""

import atexit
import gc
import os
import sys


def main() -> None:
    # Imports make objects that last, and every collection would look at them all again.
    gc.set_threshold(200_000)
    # Schedulers have no common way to set a variable, so `setup` writes --env NAME=VALUE first.
    while sys.argv[1:2] == ["--env"] and "=" in "".join(sys.argv[2:3])[1:]:
        name, _, os.environ[name] = sys.argv[2].partition("=")
        del sys.argv[1:3]
    if sys.argv[1:] == ["statusline"]:
        # Importing the command line alone would take longer than the whole line may.
        from usage_assets.statusline import line

        return line.main()
    has_succeeded = False
    # Registered first, it runs after every other handler.
    atexit.register(lambda: _exit_at_once() if has_succeeded else None)
    try:
        from usage_assets import cli

        return cli.main()
    except SystemExit as end:
        has_succeeded = not end.code
        raise
    except ModuleNotFoundError as error:
        from usage_assets.edition import explain_missing

        if advice := explain_missing(error):
            sys.exit(f"Error: {advice}")
        raise


def _exit_at_once() -> None:
    """Skip taking every module apart, which is a twentieth of a report's time."""
    for stream in (sys.stdout, sys.stderr):
        if stream:
            stream.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
