from contextlib import suppress
from pathlib import Path

import click

from usage_assets.cli.common.output import warn
from usage_assets.cli.common.progress import reading_progress
from usage_assets.errors import UserError
from usage_assets.home import Home, write_whole
from usage_assets.last_good import COUNTING, working_config
from usage_assets.paths import expanded
from usage_assets.web import HOST


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=3100,
    show_default=True,
    help="0 takes any free port.",
)
@click.option(
    "--host",
    default=HOST,
    show_default=True,
    help="Where to listen. Any other address needs [login].",
)
@click.option("--open/--no-open", "opens", default=True, help="Open the page in a browser.")
@click.option(
    "--filters",
    default="",
    metavar="QUERY",
    help="As in the page's address, such as 'period=90d&project=shop'.",
)
@click.option(
    "--export",
    "target",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write the page as one self-contained HTML file, and do not serve it.",
)
@click.option(
    "--dagster-port",
    type=click.IntRange(1, 65535),
    default=3000,
    show_default=True,
    help="Where the link to `usage-assets up` leads.",
)
def dashboard(
    port: int, host: str, opens: bool, filters: str, target: Path | None, dagster_port: int
) -> None:
    """Serve a live page of cost and use."""
    # Not at the top: `usage-assets --help` imports every command.
    from usage_assets.dashboard.export import export_page
    from usage_assets.dashboard.feed import Feed
    from usage_assets.dashboard.question import Question
    from usage_assets.dashboard.server import Server
    from usage_assets.web.address import address, listen, open_in_browser, token_of

    # A whole address pasted from the browser works too.
    query = (
        filters.split("?", 1)[-1] if filters.startswith(("http://", "https://", "?")) else filters
    )
    question, home = Question.parse(query), Home.locate()
    if target:
        feed = Feed(home, needs=COUNTING)
        with reading_progress() as progress:
            feed.catch_up(progress=progress)
        page, notes = export_page(feed, question)
        for note in notes:
            warn(note)
        try:
            write_whole(expanded(target), page.encode(), sign=b"<title>usage-assets")
        except OSError as error:
            raise UserError(f"Cannot write {target}: {error.strerror}.") from None
        click.echo(f"Wrote {target}.", err=True)
        return
    feed = Feed(home)
    config = working_config(home, feed.needs)
    if host != HOST and not config.login:
        raise UserError(f"--host needs [login] in {home.config}. Or use an SSH tunnel.")
    server = Server(feed, dagster_port, token := token_of(home), config.login)
    with listen(port, host) as listener, suppress(KeyboardInterrupt):
        url = address(listener, token, query)
        if config.login:
            here = f"{host}:{listener.getsockname()[1]}"
            url, opens = f"{config.login.url}, by way of {here}", False
        click.echo(f"The dashboard is at {url} (Ctrl+C stops it).", err=True)
        if opens:
            open_in_browser(home, url)
        server.run([listener])
