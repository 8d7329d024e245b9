import pytest

from usage_assets_tests.logs import CLAUDE_LOG, GEMINI_LOG, claude_call, gemini_call, gemini_header


@pytest.fixture
def shop(machine):
    """Four Claude calls of $0.03 in two projects, an unpriced one, and a Gemini call."""
    machine.write(
        CLAUDE_LOG,
        claude_call("A", at="2026-05-03T23:30:00Z"),
        claude_call("B"),
        claude_call("C", isSidechain=True, gitBranch="fix"),
        claude_call("D", at="2026-06-01T08:00:00Z", sessionId="s2", cwd="/home/ana/api"),
        claude_call("E", at="2026-06-02T08:00:00Z", model="mystery-1"),
    )
    machine.write(GEMINI_LOG, gemini_header(), gemini_call())
    return machine
