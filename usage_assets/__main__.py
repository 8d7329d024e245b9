"""Where the command starts."""

import sys


def main() -> None:
    try:
        from usage_assets import cli

        cli.main()
    except ModuleNotFoundError as error:
        from usage_assets.edition import explain_missing

        if advice := explain_missing(error):
            sys.exit(f"Error: {advice}")
        raise


if __name__ == "__main__":
    main()
