import json

import pytest

import usage_assets
from usage_assets_tests.logs import CLAUDE_LOG, claude_call


@pytest.fixture(autouse=True)
def small_demo(monkeypatch):
    for name, size in {"DAYS": 3, "LINES": 600, "FILES": 10}.items():
        monkeypatch.setattr(f"usage_assets.synthetic.demo.{name}", size)


def test_the_demo_runs_the_pipeline_and_leaves_the_user_alone(machine, monkeypatch, capfd):
    machine.write(CLAUDE_LOG, claude_call(model="the-users-own"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(machine.user_home / ".claude"))
    monkeypatch.setenv("DAGSTER_HOME", str(machine.home.path))
    kept = machine.root / "kept"

    tour = machine.invoke("demo", "--keep", kept)
    shown = capfd.readouterr().out
    machine.invoke("demo", "--keep", kept, "report", "--format", "json")
    totals = json.loads(capfd.readouterr().out)["totals"]

    assert tour.exit_code == 0, tour.output
    assert f"Made up {totals['events']:,} calls" in tour.stderr
    assert "Total" in shown
    assert "the-users-own" not in shown
    assert list(machine.home.path.iterdir()) == []
    monkeypatch.setenv("USAGE_ASSETS_HOME", str(kept / "data"))
    assert usage_assets.read_mart("daily_mart")["events"].sum() == totals["events"]


def test_a_folder_that_holds_something_else_is_refused(machine):
    machine.write("notes.txt", b"mine")

    result = machine.invoke("demo", "--keep", machine.user_home)

    assert "is not empty" in result.stderr
    assert [path.name for path in machine.user_home.iterdir()] == ["notes.txt"]


def test_a_file_written_from_a_temporary_demo_outlives_it(machine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    assert machine.invoke("demo", "dashboard", "--export", "page.html").exit_code == 0

    assert "storefront" in (tmp_path / "page.html").read_text()
