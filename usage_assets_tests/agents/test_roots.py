import subprocess
import sys

import pytest

from usage_assets.readers.reader import installed_readers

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
