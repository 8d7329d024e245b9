"""The share of the models in agents' own lists that get a rate: `python -m benchmarks.prices DIR`.

docs/performance.md says what the folder holds. A name counts once for each backend under which a
list gives it a price. Each of a maker's own that has no rate is listed.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from usage_assets.config.prices import Prices
from usage_assets.pricing import rates_for
from usage_assets.pricing.makers import is_own

# Makers' own APIs, as the lists name them: first those that go by their id in pricing/makers.py.
_MAKERS = """
    ai21 alibaba anthropic arcee bailing byteplus deepseek google inception longcat meta minimax
    mistral moonshotai openai poolside sakana sensenova stepfun-ai tencent-tokenhub thinkingmachines
    upstage volcengine xai xiaomi zai
"""
MAKER_OF = {
    **{maker: maker for maker in _MAKERS.split()},
    **dict.fromkeys(("alibaba-cn", "alibaba-singapore", "alibaba-us"), "alibaba"),
    **dict.fromkeys(("minimax-cn", "minimax-china"), "minimax"),
    **dict.fromkeys(("moonshot", "moonshotai-cn"), "moonshotai"),
    **dict.fromkeys(("openai-native", "openai-codex"), "openai"),
    **dict.fromkeys(("zhipu", "zhipuai"), "zai"),
    "ant-ling": "bailing",
    "gemini": "google",
    "stepfun": "stepfun-ai",
}


def listed(folder: Path) -> Iterator[tuple[str, str, float]]:
    """Each backend and model, with its price of input."""
    for path in folder.glob("pi/[!.]*.json"):
        for models in json.loads(path.read_bytes()).values():
            yield from ((m["provider"], m["id"], m["cost"]["input"]) for m in models.values())
    for path in folder.glob("crush/*.json"):
        backend = json.loads(path.read_bytes())
        yield from ((backend["id"], m["id"], m["cost_per_1m_in"]) for m in backend["models"])
    for name, models in json.loads((folder / "cline.json").read_bytes()).items():
        yield from ((name, m["id"], m.get("pricing", {}).get("input", 0)) for m in models.values())


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    names = {(backend, model) for backend, model, price in listed(folder) if price > 0}
    unpriced = {name for name in names if not rates_for(name[1], name[0], "standard", Prices())}
    sold = {name for name in names if name[0] in MAKER_OF}
    own = {(backend, model) for backend, model in sold if is_own(MAKER_OF[backend], model)}
    click.echo("| Names | Count | Priced |\n|---|--:|--:|")
    for title, group in {
        "Makers' own models, on their own APIs": own,
        "All that makers' APIs sell, others' models included": sold,
        "On gateways and other hosts": names - sold,
    }.items():
        click.echo(f"| {title} | {len(group):,} | {len(group - unpriced) / len(group):.1%} |")
    click.echo("\nMakers' own with no rate:")
    for backend, model in sorted(own & unpriced):
        click.echo(f"- {backend}: {model}")


if __name__ == "__main__":
    main()
