import json
import random
import re
import subprocess
import sys
import tomllib
from datetime import date, datetime, timedelta
from decimal import Decimal
from importlib.metadata import version
from itertools import combinations
from pathlib import Path

import model_prices
import msgspec
import pytest
from genai_prices import Usage, calc_price

from usage_assets import pricing
from usage_assets.config import Config, load_config
from usage_assets.config.prices import Prices
from usage_assets.errors import UserError
from usage_assets.pricing import config_example, fingerprint, rates_for, snapshot
from usage_assets.pricing.catalog import MAKERS, SPEED_CONTEXTS, catalog
from usage_assets.pricing.resolve import overlay
from usage_assets_tests.machine import CHECKOUT

ROOT = Path(__file__).parents[1]
EXPECTED = ROOT.parent / "shared/real-logs/expected.json"
DEFAULTS = Prices()
REGIONAL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
PROFILE = "arn:aws:bedrock:us-east-1:123456789012:inference-profile"


def prices_from(text):
    return msgspec.convert(tomllib.loads(text), Prices, strict=False)


def match(rates, moment, prompt):
    """The join that the ledger makes in SQL."""
    found = [
        rate
        for rate in rates
        if rate.valid_from <= moment < rate.valid_before
        and rate.minute_from <= moment.hour * 60 + moment.minute < rate.minute_before
        and rate.prompt_above < prompt <= rate.prompt_up_to
    ]
    assert len(found) <= 1
    return found[0] if found else None


def rate_of(
    model, day="2026-09-01", prompt=0, *, vendor="", speed="standard", prices=DEFAULTS, by=""
):
    return match(rates_for(model, vendor, speed, prices, by), datetime.fromisoformat(day), prompt)


def cost(rate, uncached, read, output, write=0, write_1h=0, searches=0):
    tokens = (
        uncached * rate.input
        + read * rate.cache_read
        + output * rate.output
        + write * rate.cache_write
        + write_1h * rate.cache_write_1h
    )
    return tokens / 1_000_000 + searches * rate.search_fee


def assert_no_overlap(rates):
    for a, b in combinations(rates, 2):
        assert (
            max(a.valid_from, b.valid_from) >= min(a.valid_before, b.valid_before)
            or max(a.minute_from, b.minute_from) >= min(a.minute_before, b.minute_before)
            or max(a.prompt_above, b.prompt_above) >= min(a.prompt_up_to, b.prompt_up_to)
        ), (a, b)


@pytest.mark.parametrize(
    ("model", "speed", "day", "uncached", "read", "output", "usd"),
    [
        ("claude-sonnet-4-5", "standard", "2026-01-15", 10_000, 190_000, 1000, "0.102"),
        ("claude-sonnet-4-5", "standard", "2026-01-15", 10_000, 200_000, 1000, "0.2025"),
        ("claude-sonnet-4-20250514", "standard", "2025-10-13", 10_000, 200_000, 1000, "0.2025"),
        ("claude-opus-4-6", "standard", "2026-03-12", 10_000, 200_000, 1000, "0.3375"),
        ("claude-opus-4-6", "standard", "2026-03-13", 10_000, 200_000, 1000, "0.175"),
        ("claude-opus-4-6", "fast", "2026-05-04", 1000, 0, 1000, "0.18"),
        ("us.anthropic.claude-opus-4-6-v1", "standard", "2026-05-04", 1000, 0, 1000, "0.033"),
        (REGIONAL, "standard", "2026-01-20", 300_000, 0, 1000, "2.00475"),
        (f"{PROFILE}/{REGIONAL}", "standard", "2026-01-20", 1000, 0, 1000, "0.0198"),
        ("eu.anthropic.claude-opus-4-6-v1", "standard", "2026-03-12", 300_000, 0, 0, "3.3"),
        ("claude-opus-4-6:1m:fast", "standard", "2026-05-04", 1000, 0, 1000, "0.18"),
        ("gpt-5.4", "standard", "2026-09-01", 20_000, 280_000, 2000, "0.285"),
        ("gpt-5.5", "fast", "2026-09-01", 1000, 0, 1000, "0.0875"),
        ("gpt-5.6-luna", "fast", "2026-07-29", 1000, 0, 1000, "0.014"),
        ("gpt-5.6-luna", "fast", "2026-07-30", 1000, 0, 1000, "0.0028"),
        ("gpt-5.4", "flex", "2026-09-01", 1000, 0, 1000, "0.00875"),
        ("gpt-5.4", "batch", "2026-10-13", 1000, 0, 1000, "0.00875"),
        ("qwen3-coder-plus", "standard", "2026-09-01", 32_000, 0, 1000, "0.037"),
        ("qwen3-coder-plus", "standard", "2026-09-01", 100_000, 30_000, 1000, "0.324"),
        ("claude-opus-4-6-batch", "standard", "2026-12-01", 1000, 0, 1000, "0.015"),
        ("composer-1.5", "standard", "2026-03-04", 20_000, 100_000, 2000, "0.14"),
        ("grok-code-fast-1", "standard", "2026-05-14", 1000, 0, 1000, "0.0017"),
        ("grok-code-fast-1", "standard", "2026-05-16", 1000, 0, 1000, "0.003"),
        ("gemini-3.6-flash", "standard", "2026-08-12", 1000, 0, 1000, "0.009"),
        ("gemini-3.6-flash", "standard", "2026-08-13", 1000, 0, 1000, "0.0045"),
        ("xiaomi/mimo-v2.5", "standard", "2026-06-01", 300_000, 0, 1000, "0.244"),
        ("xiaomi/mimo-v2.5", "standard", "2026-07-01", 300_000, 0, 1000, "0.04228"),
        ("glm-5-turbo", "standard", "2026-07-01", 1000, 1000, 1000, "0.00544"),
        ("qwen/qwen4-max", "standard", "2026-12-01", 1000, 1000, 1000, "0.006075"),
        ("Ling-3.0-flash-VL", "standard", "2026-12-01", 1000, 0, 1000, "0.000299"),
        ("qwen3-max", "standard", "2026-09-01", 0, 1000, 0, "0.0012"),
    ],
)
def test_worked_examples_cost_what_they_should(model, speed, day, uncached, read, output, usd):
    rate = rate_of(model, day, uncached + read, speed=speed)
    assert cost(rate, uncached, read, output) == Decimal(usd)


def test_random_calls_cost_what_genai_prices_says():
    chance = random.Random(1)
    compared = set()
    for maker in MAKERS:
        for entry in catalog().providers[maker].models:
            if catalog().look_up(entry.id, "").entry is not entry or not entry.is_match(entry.id):
                continue
            for speed in ["standard", *SPEED_CONTEXTS]:
                rates = rates_for(entry.id, "", speed, DEFAULTS)
                assert_no_overlap(rates)
                offered = [variant.when for variant in entry.price_variants or ()]
                context = next((c for c in SPEED_CONTEXTS.get(speed, ()) if c in offered), None)
                for row in rates:
                    if row.source != "genai-prices":
                        continue
                    # A row's edges, where mistakes hide, and a point within it.
                    first = max(row.valid_from, min(datetime(2025, 1, 1), row.valid_before))
                    last = min(row.valid_before, datetime(2028, 1, 1)) - timedelta(days=1)
                    minute = chance.choice([row.minute_from, row.minute_before - 1])
                    moment = chance.choice([min(first, last), last]) + timedelta(minutes=minute)
                    low, high = row.prompt_above + 1, min(row.prompt_up_to, 2_000_000)
                    prompt = chance.choice([low, high, chance.randint(low, high)])
                    a, b, c = sorted(chance.randint(0, prompt) for _ in range(3))
                    output, searches = chance.randrange(50_000), chance.randrange(3)
                    usage = Usage(
                        input_tokens=prompt,
                        cache_read_tokens=prompt - c,
                        cache_write_tokens=b,
                        cache_write_1h_tokens=a,
                        output_tokens=output,
                        web_searches=searches,
                    )
                    oracle = calc_price(
                        usage,
                        entry.id,
                        provider_id=maker,
                        genai_request_timestamp=moment,
                        price_context=context,
                    )
                    rate = match(rates, moment, prompt)
                    ours = cost(rate, c - b, prompt - c, output, b - a, a, searches)
                    assert ours == oracle.total_price, (entry.id, speed, moment, prompt)
                    compared.add((entry.id, speed))
    assert len(compared) > 500


def test_the_second_catalogue_gives_what_its_own_package_does():
    chance = random.Random(3)
    compared = set()
    # It takes all before a slash for a provider.
    for entry in (one for one in catalog().models(snapshot.NAME) if "/" not in one.id):
        for row in rates_for(entry.id, "", "standard", DEFAULTS):
            # A period starts at an instant there, and on that instant's day here.
            day = min(row.valid_before, datetime(2027, 1, 1)) - timedelta(hours=12)
            if row.source != snapshot.NAME or day < row.valid_from + timedelta(days=1):
                continue
            prompt = chance.choice([row.prompt_above + 1, min(row.prompt_up_to, 2_000_000)])
            theirs = model_prices.cost(
                row.priced_model, input_tokens=prompt, output_tokens=1000, at=day
            )
            assert float(cost(row, prompt, 0, 1000)) == pytest.approx(theirs, rel=1e-4), entry.id
            compared.add(entry.id)
    assert len(compared) > 150


def test_a_bare_name_never_gets_a_resellers_rate():
    # Google, Volcengine and Arcee list these, and their makers do not.
    for model in ("mistral-small-2503", "glm-5-2-260617", "deepseek-v4-pro-ga-260813"):
        assert not rate_of(model)
    assert rate_of("mistral-small-2503", vendor="google")
    assert rate_of("qwen/qwen3-32b").source == "model-prices"
    assert rate_of("qwen/qwen3-32b", vendor="groq").input == Decimal("0.29")
    assert rate_of("zai-org/GLM-5.3", "2026-12-20", vendor="together").input == Decimal("1.26")


def test_a_listed_price_of_zero_is_no_price():
    assert not rate_of("glm-4.7-flash")
    assert rate_of("google/gemma-4-31b-it", vendor="openrouter").input > 0


@pytest.mark.parametrize(
    ("logged", "priced"),
    [
        ("claude-sonnet-4-5-20250929", "claude-sonnet-4-5"),
        ("claude-opus-4@20250514", "claude-opus-4-0"),
        ("claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet"),
        ("claude-3-5-haiku-20241022", "claude-3-5-haiku-latest"),
        ("Claude-Opus-4.6", "claude-opus-4-6"),
        ("claude-opus-5[1m]", "claude-opus-5"),
        ("claude-4.6-sonnet-medium-thinking", "claude-sonnet-4-6"),
        ("claude-4-sonnet-thinking", "claude-sonnet-4-0"),
        ("claude-mythos-5-1-20260901", "claude-mythos-5-1"),
        ("openrouter/anthropic/claude-sonnet-4.5", "claude-sonnet-4-5"),
        ("global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6"),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", "claude-sonnet-4-0"),
        ("gpt-5.4-2026-03-05", "gpt-5.4"),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-05-13"),
        ("gpt-5.1-codex-max-high", "gpt-5.1"),
        ("codex-mini-latest", "codex-mini"),
        ("gpt-reserve", "gpt-5.6-luna"),
        ("models/gemini-2.5-pro", "gemini-2.5-pro"),
        ("gemini-2.5-pro-preview-05-06", "gemini-2.5-pro"),
        ("gemini-2.0-flash-001", "gemini-2.0-flash"),
        ("gemini-3.1-pro-preview-customtools", "gemini-3.1-pro-preview"),
        ("anthropic/claude-3.7-sonnet:thinking", "claude-3-7-sonnet-latest"),
        ("claude-sonnet-4-5-20250929:1m", "claude-sonnet-4-5"),
        ("claude-4-sonnet-1m-thinking", "claude-sonnet-4-0"),
        ("grok-4.5-high", "grok-4.5"),
        ("gemini-3-flash-preview", "gemini-3-flash-preview"),
        ("composer-2.5-fast", "composer-2.5-fast"),
        ("glm-4.6", "GLM-4.6"),
        ("zai-org/GLM-5.2:fireworks-ai", "GLM-5.2"),
        ("claude-opus-4-6-1m-context-thinking-latest", "claude-opus-4-6"),
        ("claude-sonnet-4-latest", "claude-sonnet-4-0"),
        ("mistral-vibe-cli-latest", "mistral-medium-3-5"),
        ("cursor-grok-4.6-high", "grok-4.6"),
        ("grok-4.20-non-reasoning", "grok-4.20"),
        ("deepseek/deepseek-v4.1-flash", "deepseek-flash"),
    ],
)
def test_other_spellings_of_a_known_model_match_it(logged, priced):
    assert rate_of(logged).priced_model == priced


@pytest.mark.parametrize("vendor", ["", "anthropic", "openai", "google-vertex", "amazon-bedrock"])
def test_an_unknown_model_never_gets_the_rate_of_a_similar_name(vendor):
    for model in [
        *("claude-opus-4-99", "claude-opus-4-10", "claude-opus-4-50", "claude-sonnet-4-5-mini"),
        *("us.anthropic.claude-opus-4-60-v1", "gpt-5.3-codex-ember", "my-gpt-5.4-finetune"),
        *("gpt-5-nano-pro", "gpt-5.4-max", "acme/gpt-5.4", "gemini-2.5-pro-ultra", "coder-model"),
        *("gemini-3.6-flash-lite", "auto-gemini-3", "auto", "unknown", "", "claude-" * 10_000),
    ]:
        assert rates_for(model, vendor, "standard", DEFAULTS) == [], model


@pytest.mark.skipif(not EXPECTED.exists(), reason="needs the real logs")
def test_every_model_in_the_real_logs_is_priced():
    rows = json.loads(EXPECTED.read_text())["by_utc_day_and_logged_model"]
    assert rows
    assert [row["model"] for row in rows if not rate_of(row["model"], row["day"])] == []


def test_every_overlay_entry_takes_effect():
    for price in overlay().rates:
        for name in price.models:
            day = str(min(price.before - timedelta(days=1), date(2026, 9, 1)))
            rate = rate_of(name, day, price.prompt_above + 1, speed=price.only_speed)
            assert rate.source == "overlay", name


def test_gateways_get_the_list_price_and_local_backends_none():
    listed = rates_for("claude-sonnet-4.5", "", "standard", DEFAULTS)
    for vendor in ("openrouter", "github-copilot", "opencode", "my-proxy"):
        assert rates_for("claude-sonnet-4.5", vendor, "standard", DEFAULTS) == listed
    for model in ("gpt-oss-20b", "qwen3-coder-plus"):
        assert rate_of(model)
        assert not rate_of(model, vendor="ollama")
        assert not rate_of(model, vendor="LM-Studio")


def test_a_vendor_prices_the_models_that_only_it_lists():
    assert rate_of("llama-3.3-70b-versatile", vendor="groq")
    assert not rate_of("llama-3.3-70b-versatile")


def test_a_speed_with_no_known_rate_is_unpriced():
    assert not rate_of("claude-haiku-4-5", speed="fast")
    assert not rate_of("claude-haiku-4-5-fast")
    assert not rate_of("gpt-5.4", speed="warp")
    assert not rate_of("o3", "2026-10-11", speed="fast")
    assert rate_of("o3", "2026-10-12", speed="fast")


def test_the_fast_suffix_is_the_fast_speed():
    rate = rate_of("claude-opus-4-6-fast[1m]")
    assert (rate.priced_model, rate.priced_speed, rate.input) == ("claude-opus-4-6", "fast", 30)


def test_only_claude_costs_more_in_the_us():
    assert rate_of("claude-opus-4-6", speed="fast").us_multiplier == Decimal("1.1")
    assert rate_of("gpt-5.4").us_multiplier == 1


def test_a_guessed_alias_follows_its_dates_and_is_marked_as_an_estimate():
    assert not rate_of("codex-auto-review", "2026-03-04")
    early, late = (rate_of("codex-auto-review", day) for day in ("2026-07-29", "2026-07-30"))
    assert (early.priced_model, late.priced_model) == ("gpt-5.4", "gpt-5.6-luna")
    assert early.source == late.source == "estimate"


def test_an_override_covers_its_days_in_every_spelling_and_keeps_cache_discounts():
    prices = prices_from(
        'rates = [{model = "claude-opus-4.6", from = 2026-06-01, input = 4, output = 20}]'
    )
    assert rate_of("claude-opus-4-6", "2026-05-31", prices=prices).source == "genai-prices"
    rate = rate_of("anthropic/claude-opus-4-6-20260205", "2026-06-01", prices=prices)
    assert (rate.source, rate.input, rate.cache_write_1h) == ("config", 4, 8)
    assert (rate.cache_read, rate.search_fee) == (Decimal("0.4"), Decimal("0.01"))
    assert rate_of("claude-opus-4-6", speed="fast", prices=prices).input == 30


def test_an_override_leaves_a_differently_priced_snapshot_alone():
    prices = prices_from('rates = [{model = "gpt-4o", input = 1, output = 1}]')
    assert rate_of("gpt-4o-2024-05-13", prices=prices).source == "genai-prices"


def test_a_multiple_discounts_every_speed_or_prices_one():
    prices = prices_from("""rates = [
        {model = "claude-opus-4-6", times = 0.8},
        {model = "mine", input = 1, output = 2},
        {model = "mine", speed = "Priority", times = 3},
    ]""")
    assert rate_of("claude-opus-4-6", prices=prices).input == 4
    assert rate_of("claude-opus-4-6", speed="fast", prices=prices).input == 24
    assert rate_of("us.anthropic.claude-opus-4-6-v1", prices=prices).input == Decimal("4.4")
    rate = rate_of("mine", vendor="ollama", speed="fast", prices=prices)
    assert (rate.output, rate.cache_read, rate.cache_write_1h) == (6, 3, 3)


def test_the_latest_then_highest_entry_wins_in_any_order():
    chance = random.Random(2)
    starts = [datetime(2026, month, 1) for month in (1, 3, 5, 7)]
    for _ in range(40):
        scopes = chance.sample([(s, a) for s in starts for a in (0, 1000, 200_000)], 5)
        entries = [
            {"model": "mine", "from": since.date(), "above": above, "input": n, "output": 1}
            | {"before": since.date() + timedelta(days=chance.choice([30, 100, 900]))}
            for n, (since, above) in enumerate(scopes)
        ]
        rates = rates_for("mine", "", "standard", msgspec.convert({"rates": entries}, Prices))
        assert_no_overlap(rates)
        for _ in range(20):
            moment = starts[0] + timedelta(days=chance.randrange(300))
            prompt = chance.choice([0, 1, 1000, 1001, 200_000, 200_001])
            in_force = [
                (entry["from"], entry["above"], entry["input"])
                for entry in entries
                if entry["from"] <= moment.date() < entry["before"] and prompt > entry["above"]
            ]
            rate = match(rates, moment, prompt)
            assert (rate and rate.input) == (max(in_force)[2] if in_force else None)


def test_aliases_chain_follow_dates_and_may_name_their_own_snapshot():
    prices = prices_from("""aliases = [
        {name = "work", model = "big"},
        {name = "work", model = "gpt-5.4", from = 2026-06-01},
        {name = "big", model = "claude-opus-4-6"},
        {name = "gpt-5.2", model = "gpt-5.2-2025-12-11"},
    ]""")
    assert rate_of("work", "2026-05-31", speed="fast", prices=prices).input == 30
    assert rate_of("work", "2026-06-01", prices=prices).priced_model == "gpt-5.4"
    assert rate_of("gpt-5.2", prices=prices).input == rate_of("gpt-5.2").input


def test_an_alias_of_one_agent_is_for_no_other():
    assert rate_of("gemini-3-flash", by="gemini").priced_model == "gemini-3.5-flash"
    assert rate_of("gemini-3-flash", by="cursor").priced_model == "gemini-3-flash-preview"
    assert rate_of("kimi-code/k3", by="kimi").priced_model == "kimi-k3"
    assert not rate_of("k3", by="pi")
    prices = prices_from("""aliases = [
        {name = "auto", model = "gpt-5.4", provider = "Cursor"},
        {name = "auto", model = "o3", from = 2026-06-01},
    ]""")
    assert rate_of("auto", prices=prices, by="cursor").priced_model == "gpt-5.4"
    assert rate_of("auto", prices=prices, by="copilot").priced_model == "o3"


def test_an_alias_to_a_misspelt_model_says_so():
    prices = prices_from('aliases = [{name = "work", model = "claude-opsu-4-6"}]')
    with pytest.raises(UserError, match=r"'work'.*'claude-opsu-4-6', which has no price"):
        rates_for("work", "", "standard", prices)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('rates = [{model = "m", input = 1}]', "'m' needs both `input` and `output`"),
        ('rates = [{model = "m", input = -1, output = 1}]', "`input` is -1"),
        ('rates = [{model = "m", input = 3e-6, output = 1}]', "USD per million tokens"),
        ('rates = [{model = "m", input = 1, output = 1e6}]', "`output` is 1000000"),
        ('rates = [{model = "m", input = nan, output = 1}]', "`input` is NaN"),
        ('rates = [{model = "m", input = "$3", output = 1}]', "prices.rates[0].input"),
        ('rates = [{model = "m", input = 1, output = 1, search_fee = 10}]', "for one search"),
        ('rates = [{model = "m", input = 1, output = 1, times = 2}]', "both `times` and rates"),
        ('rates = [{model = "m", inptu = 1}]', "unknown field `inptu`"),
        ('rates = [{model = "m", times = 2, above = -5}]', "`above` must be"),
        ('rates = [{model = "m", times = 2, from = 2026-02-01, before = 2026-01-01}]', "earlier"),
        ('rates = [{model = "m", times = 2}, {model = "M", times = 3}]', "two entries"),
        ('aliases = [{name = "a", model = "b"}, {name = "b", model = "a"}]', "'a' -> 'b' -> 'a'"),
    ],
)
def test_a_bad_entry_gets_a_message_that_names_the_fault(tmp_path, entry, message):
    path = tmp_path / "config.toml"
    path.write_text(f"[prices]\n{entry}")
    with pytest.raises(UserError, match=re.escape(message)):
        load_config(path)


@pytest.mark.parametrize("model", ["gpt-5.3-codex-ember", "x-fast", 'a"b\\c\n\x1b\x7f\x9b模😀'])
@pytest.mark.parametrize("speed", ["standard", "fast"])
def test_the_suggested_config_prices_the_model(model, speed):
    example = config_example(model, speed)
    assert example.replace("\n", "").isprintable()
    prices = msgspec.convert(tomllib.loads(example), Config).prices
    rate = rate_of(model, speed=speed, prices=prices)
    assert (rate.source, rate.cache_write, rate.cache_write_1h) == ("config", Decimal("1.25"), 2)


def test_the_examples_in_the_manual_are_valid():
    examples = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/pricing.md").read_text(), re.DOTALL)
    prices = msgspec.convert(tomllib.loads("\n".join(examples)), Config).prices
    assert rate_of("acme-coder", prompt=200_001, speed="fast", prices=prices).input == 4


def test_the_fingerprint_follows_config_overlay_and_versions(monkeypatch):
    seen = {fingerprint(DEFAULTS)}
    seen.add(fingerprint(prices_from('rates = [{model = "m", times = 2}]')))
    monkeypatch.setattr(pricing, "_OVERLAY", CHECKOUT / "pyproject.toml")
    seen.add(fingerprint(DEFAULTS))
    monkeypatch.setattr(pricing, "RULES_VERSION", 0)
    seen.add(fingerprint(DEFAULTS))
    monkeypatch.setattr(pricing, "price_table_version", lambda name: "99")
    seen.add(fingerprint(DEFAULTS))
    assert len(seen) == 5


def test_the_table_date_is_reviewed_with_each_new_table():
    assert pricing.price_table_version() == version("genai-prices")
    assert (version("genai-prices"), str(pricing.price_table_date())) == ("0.4.2", "2026-12-21")
    assert snapshot.pinned().dated <= str(pricing.price_table_date())


def test_a_fingerprint_does_not_load_the_price_table():
    script = (
        "import sys; from usage_assets import pricing; pricing.fingerprint(pricing.Prices());"
        "sys.exit(bool({'genai_prices', 'pydantic'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
