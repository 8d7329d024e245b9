import subprocess
import sys

import pytest

from usage_assets.readers.reader import installed_readers
from usage_assets_tests import logs

CODE = "Code/User/globalStorage"


def roots(provider):
    return list(installed_readers()[0][provider].roots())


@pytest.mark.parametrize(
    ("platform", "provider", "path"),
    [
        ("darwin", "cline", f"Library/Application Support/{CODE}/saoudrizwan.claude-dev"),
        ("win32", "roo", f"AppData/Roaming/{CODE}/rooveterinaryinc.roo-cline"),
        ("linux", "kilocode", ".vscode-server/data/User/globalStorage/kilocode.kilo-code"),
        ("darwin", "goose", ".local/share/goose"),
        ("darwin", "goose", "Library/Application Support/goose"),
        ("win32", "goose", "AppData/Roaming/Block/goose/data"),
        ("win32", "hermes", "AppData/Local/hermes"),
        ("win32", "opencode", ".local/share/opencode"),
        ("darwin", "kilo", ".local/share/kilo"),
    ],
)
def test_each_system_has_its_own_folders(machine, monkeypatch, platform, provider, path):
    installed_readers()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        found = roots(provider)

    assert machine.user_home / path in found


@pytest.mark.parametrize(
    ("variable", "provider", "below"),
    [
        ("QWEN_RUNTIME_DIR", "qwen", ""),
        ("XDG_DATA_HOME", "opencode", "opencode"),
        ("OPENCODE_DB", "opencode", ""),
        ("CLINE_DIR", "cline", "data"),
        ("CLINE_SESSION_DATA_DIR", "cline", ""),
        ("COPILOT_HOME", "copilot", ""),
        ("COPILOT_OTEL_FILE_EXPORTER_PATH", "copilot", ""),
        ("PI_CODING_AGENT_DIR", "pi", "sessions"),
        ("GOOSE_PATH_ROOT", "goose", "data"),
        ("HERMES_HOME", "hermes", ""),
        ("KIMI_CODE_HOME", "kimi", ""),
        ("GROK_HOME", "grok", ""),
    ],
)
def test_an_agents_own_variable_is_honoured(tmp_path, monkeypatch, variable, provider, below):
    monkeypatch.setenv(variable, str(tmp_path))

    assert tmp_path / below in roots(provider)


def test_an_agent_that_is_not_installed_loads_no_library():
    script = (
        "import sys; from usage_assets.config import Config; "
        "from usage_assets.readers.scan import scan; scan(Config()); "
        "print(*{'sqlite3', 'backports.zstd', 'dateutil', 'charset_normalizer'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


@pytest.mark.parametrize(
    ("provider", "path"),
    [
        ("openclaw", ".openclaw-work"),
        ("cline", f".config/{CODE}/saoudrizwan.cline-nightly"),
        ("cline", ".local/share/code-server/User/globalStorage/saoudrizwan.claude-dev"),
        ("roo", ".config/Kiro/User/globalStorage/rooveterinaryinc.roo-cline"),
        ("roo", ".vscode-mock/global-storage"),
        ("kilocode", ".kilocode/cli/global"),
        ("kilocode", ".kilocode/globalStorage/kilocode.kilo-code"),
    ],
)
def test_profiles_and_other_front_ends_are_found(machine, provider, path):
    (machine.user_home / path).mkdir(parents=True)

    assert machine.user_home / path in roots(provider)


def test_a_storage_path_in_the_editors_settings_is_found(machine):
    settings = '{\n  // Mine\n  "roo-cline.customStoragePath": "/data/r\\u00f6\\u00f6",\n}'
    machine.write(".config/Code/User/settings.json", settings.encode())

    assert "/data/röö" in map(str, roots("roo"))


def test_one_profile_of_hermes_leads_to_all(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "profiles/work"))

    assert tmp_path in roots("hermes")


def test_the_homes_that_editors_give_claude_code_and_codex_are_read(machine):
    xcode = "Library/Developer/Xcode/CodingAssistant"
    machine.write(f"{xcode}/ClaudeAgentConfig/projects/p/s1.jsonl", logs.claude_call())
    for home in (f"{xcode}/codex", ".cache/JetBrains/Rider2026.1/aia/codex"):
        machine.write(f"{home}/sessions/rollout.jsonl", logs.codex_record(home, (100, 0, 10)))

    assert machine.totals()["events"] == 3
