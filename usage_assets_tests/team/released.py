"""The logs behind released/team-table-1.tar.gz.

Release 0.1.0 pushed each as that person on `laptop`, and then removed cy.
"""

import tarfile

from usage_assets_tests.agents.records import GOOSE_DB, store
from usage_assets_tests.logs import CLAUDE_LOG, claude_call, claude_prompt
from usage_assets_tests.machine import CHECKOUT

ARN = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-opus-4-6-v1"


def ana(machine):
    machine.write(CLAUDE_LOG, claude_prompt(), claude_call("A"), claude_call("B"))


def bo(machine):
    """One call's id holds an AWS account's, and the other is in a session that Goose numbered."""
    at = {"timestamp": "2026-05-04T12:00:00Z"}
    call = {"role": "assistant", "model": ARN, "usage": {"input": 1000, "output": 1000}}
    machine.write(
        ".pi/agent/sessions/shop/1.jsonl",
        {"type": "session", "id": "1", "cwd": "/home/bo/shop"} | at,
        {"type": "message", "id": "a1", "message": call} | at,
    )
    session = {"id": "20260504_1", "working_dir": "/home/bo/shop"}
    session |= dict.fromkeys(("created_at", "updated_at"), "2026-05-04 12:00:00")
    session |= {"accumulated_input_tokens": 1000, "accumulated_output_tokens": 1000}
    store(
        machine,
        GOOSE_DB,
        "sessions",
        **session,
        model_config_json={"model_name": "claude-opus-4-6"},
    )


def cy(machine):
    machine.write(CLAUDE_LOG, claude_call("C"))


LOGS = {"ana": ana, "bo": bo, "cy": cy}


def unpack(folder):
    with tarfile.open(CHECKOUT / "usage_assets_tests/released/team-table-1.tar.gz") as archive:
        archive.extractall(folder, filter="data")
