import json
from collections import Counter
from datetime import UTC, date, datetime

import pytest
from genai_prices import Usage, calc_price

from usage_assets import clock
from usage_assets.synthetic import (
    Totals,
    append_call,
    generate_home,
    generate_one_large_log,
    newest_log,
)
from usage_assets.synthetic.calls import MAX_PROMPT_TOKENS, RATES, Call

END = date(2026, 6, 30)


def small_home(path, **options):
    return generate_home(path, **{"end": END, "lines": 3000, "files": 40, "days": 28} | options)


def records(log):
    if log.suffix == ".json":
        return json.loads(log.read_bytes())["messages"]
    return [json.loads(line) for line in log.read_bytes().splitlines()]


def calls_in(home):
    """Every distinct call in the files, read without the package's readers."""
    calls = {}
    for log in home.rglob("*.json*"):
        model = None
        for record in records(log):
            payload = record.get("payload", {})
            model = payload.get("model", model)
            if record.get("type") == "assistant":
                message = record["message"]
                usage, writes = message["usage"], message["usage"]["cache_creation"]
                key, model = message["id"], message["model"]
                counts = [usage[f"{name}_tokens"] for name in ("input", "output")]
                counts += usage["cache_read_input_tokens"], *writes.values()
            elif payload.get("info"):
                key, last = str(payload["info"]), payload["info"]["last_token_usage"]
                cached = last["cached_input_tokens"]
                counts = last["input_tokens"] - cached, last["output_tokens"], cached
            elif tokens := record.get("tokens"):
                key, model, cached = record["id"], record["model"], tokens["cached"]
                counts = tokens["input"] - cached, tokens["output"] + tokens["thoughts"], cached
            else:
                continue
            at = datetime.fromisoformat(record["timestamp"]).timestamp()
            calls[key] = Call(at, model, False, *counts)
    return list(calls.values())


def contents(home):
    return {log.relative_to(home): log.read_bytes() for log in home.rglob("*.json*")}


@pytest.fixture(scope="module")
def quarter(tmp_path_factory):
    home = tmp_path_factory.mktemp("quarter")
    return home, small_home(home, lines=20_000, files=400, days=90, short_text=True)


def test_the_totals_are_those_of_the_files(quarter):
    home, totals = quarter
    calls = calls_in(home)

    assert Totals.of(calls) == totals
    assert {call.model for call in calls} == set(RATES)
    assert max(c.input + c.cache_read + c.cache_write for c in calls) < 200_000


def test_the_logs_hold_each_kind_of_copy_that_a_reader_must_collapse(quarter):
    files = contents(quarter[0])
    everything = b"".join(files.values())

    for sign in (b'"stop_reason":null', b'"agent_progress"', b'"forked_from_id"', b'"toolCalls"'):
        assert sign in everything
    assert any("subagents" in path.parts for path in files)
    assert any(path.suffix == ".json" for path in files)


def test_lines_and_files_come_close_to_what_was_asked(quarter):
    files = contents(quarter[0])
    lines = sum(text.count(b"\n") for path, text in files.items() if path.suffix == ".jsonl")

    assert lines == pytest.approx(20_000, rel=0.1)
    assert len(files) == pytest.approx(400, rel=0.2)


def test_weekends_are_quiet_and_one_day_runs_away(quarter):
    by_day = Counter()
    for call in calls_in(quarter[0]):
        by_day[datetime.fromtimestamp(call.at, UTC).date()] += call.cost_usd
    (_, runaway), (_, second) = by_day.most_common(2)
    weekends = sum(cost for day, cost in by_day.items() if day.weekday() >= 5 and cost != runaway)

    assert runaway > 2 * second
    assert weekends < by_day.total() / 10


def test_a_seed_decides_every_byte(tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        small_home(tmp_path / name, seed=seed, lines=500)

    assert contents(tmp_path / "first") == contents(tmp_path / "again")
    assert contents(tmp_path / "first") != contents(tmp_path / "other")


def test_no_call_lies_in_the_future(tmp_path, monkeypatch):
    now = datetime(2026, 6, 30, 9, 30, tzinfo=UTC)
    monkeypatch.setattr(clock, "now", lambda: now.replace(tzinfo=None))

    small_home(tmp_path, days=2, short_text=True)

    assert 0 < now.timestamp() - max(call.at for call in calls_in(tmp_path)) < 3600


def test_each_appended_call_adds_exactly_its_totals(tmp_path):
    before = small_home(tmp_path, lines=500)

    added = append_call(newest_log(tmp_path)) + append_call(newest_log(tmp_path))

    assert added.events == 2
    assert Totals.of(calls_in(tmp_path)) == before + added


def test_the_large_log_is_one_file_of_the_size_asked(tmp_path):
    totals = generate_one_large_log(tmp_path, size=2_000_000, end=END)

    (text,) = contents(tmp_path).values()
    assert 2_000_000 <= len(text) < 4_000_000
    assert Totals.of(calls_in(tmp_path)) == totals


@pytest.mark.parametrize("model", RATES)
def test_the_rates_are_the_list_prices_on_any_date(model):
    writes = (300, 4000) if model.startswith("claude") else (0, 0)
    call = Call(0, model, False, 10, 2000, MAX_PROMPT_TOKENS - sum(writes), *writes)
    usage = Usage(
        input_tokens=call.input + call.cache_read + call.cache_write,
        output_tokens=call.output,
        cache_read_tokens=call.cache_read,
        cache_write_tokens=call.cache_write,
        cache_write_1h_tokens=call.cache_write_1h,
    )
    months = [datetime(y, m, 1, tzinfo=UTC) for y in range(2025, 2029) for m in range(1, 13)]

    prices = {calc_price(usage, model, genai_request_timestamp=at).total_price for at in months}

    assert prices == {call.cost_usd}
