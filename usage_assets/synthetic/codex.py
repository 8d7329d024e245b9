"""A session as Codex writes it."""

from collections import Counter
from collections.abc import Iterator

from usage_assets.synthetic.calls import Call
from usage_assets.synthetic.dice import Dice, Record, json_lines, stamp
from usage_assets.synthetic.workload import Session


def files(dice: Dice, session: Session) -> Iterator[tuple[str, bytes]]:
    main = Rollout(dice, session, session.calls)
    yield main.path, json_lines(main.records)
    for calls in session.children:
        fork = Rollout(dice, session, calls, parent=main)
        yield fork.path, json_lines(fork.records)


class Rollout:
    def __init__(
        self, dice: Dice, session: Session, calls: list[Call], parent: "Rollout | None" = None
    ) -> None:
        start = calls[0].at - 10
        self.dice = dice
        self.id: str = dice.uuid(start)
        self.now = stamp(start)
        self.path = (
            f".codex/sessions/{self.now[:10].replace('-', '/')}/"
            f"rollout-{self.now[:19].replace(':', '-')}-{self.id}.jsonl"
        )
        self.records: list[Record] = []
        self.total: Counter[str] = Counter(parent.total if parent else ())
        self._add(
            "session_meta",
            id=self.id,
            **({"forked_from_id": parent.id} if parent else {}),
            timestamp=self.now,
            cwd=session.cwd,
            originator="codex_cli_rs",
            cli_version="0.137.0",
            source="cli",
            model_provider="openai",
            base_instructions={"text": dice.text(19_000, spread=0.1)},
            git={"branch": session.branch},
        )
        if parent:
            # A fork opens with all of its parent's lines, usage included, stamped anew.
            self.records += ({**record, "timestamp": self.now} for record in parent.records)
        for call in calls:
            self.now = stamp(call.at)
            if call.follows_prompt:
                self._add_prompt(call, session.cwd)
            self._add_response(call)

    def _add(self, kind: str, /, **payload: object) -> None:
        self.records.append({"timestamp": self.now, "type": kind, "payload": payload})

    def _add_message(self, role: str, kind: str, text: str) -> None:
        self._add(
            "response_item", type="message", role=role, content=[{"type": kind, "text": text}]
        )

    def _add_prompt(self, call: Call, cwd: str) -> None:
        dice = self.dice
        turn_id, prompt = dice.uuid(call.at), dice.text(120)
        self._add("event_msg", type="task_started", turn_id=turn_id, model_context_window=258_400)
        self._add_message("developer", "input_text", dice.text(4000, spread=1.2))
        self._add(
            "turn_context",
            turn_id=turn_id,
            cwd=cwd,
            model=call.model,
            effort="medium",
            user_instructions=dice.text(3000, spread=0.6),
        )
        self._add_message("user", "input_text", prompt)
        self._add("event_msg", type="user_message", message=prompt)
        if dice.chance(0.35):
            self._add("event_msg", type="token_count", info=None, rate_limits=_limits(call.at))

    def _add_response(self, call: Call) -> None:
        dice = self.dice
        if dice.chance(0.7):
            self._add("response_item", type="reasoning", encrypted_content=dice.text(250, 1.2))
        if dice.chance(0.8):
            reply = dice.text(190)
            self._add("event_msg", type="agent_message", message=reply)
            self._add_message("assistant", "output_text", reply)
        for _ in range(dice.pick({1: 55, 2: 35, 3: 10})):
            call_id = f"call_{dice.hex(24)}"
            request = {"name": "exec_command", "arguments": dice.text(220), "call_id": call_id}
            self._add("response_item", type="function_call", **request)
            output = dice.text(900, spread=1.7)
            self._add("response_item", type="function_call_output", call_id=call_id, output=output)
        last = {
            "input_tokens": call.input + call.cache_read,
            "cached_input_tokens": call.cache_read,
            "output_tokens": call.output,
            "reasoning_output_tokens": call.reasoning,
            "total_tokens": call.input + call.cache_read + call.output,
        }
        self.total.update(last)
        info = {"total_token_usage": dict(self.total), "last_token_usage": last}
        for _ in range(2 if dice.chance(0.12) else 1):
            self._add("event_msg", type="token_count", info=info, rate_limits=_limits(call.at))


def _limits(at: float) -> Record:
    """Windows that follow one another, and fill at an even pace."""

    def window(minutes: int, percent_at_end: int) -> Record:
        number, elapsed = divmod(int(at), minutes * 60)
        return {
            "used_percent": float(percent_at_end * elapsed // (minutes * 60)),
            "window_minutes": minutes,
            "resets_at": (number + 1) * minutes * 60,
        }

    return {"primary": window(300, 60), "secondary": window(10_080, 75)}
