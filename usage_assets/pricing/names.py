"""The declared ways in which one model's name is spelt. Nothing else counts as a match."""

import re
from collections.abc import Iterable

from usage_assets.config.prices import Prices, name_key

# Backends on the user's own machine, without punctuation. They have no list price.
LOCAL_BACKENDS = frozenset(
    {"ollama", "ollamachat", "lmstudio", "llamacpp", "vllm", "mlx", "local", "localai", "oss"}
)
# Makers and gateways that put themselves in front of a name, as in `openai/gpt-5.4`.
PREFIXES = (
    "alibaba|amazon-bedrock|anthropic|azure|bedrock|dashscope|deepseek|gemini|github-copilot"
    "|google|kilo|kimi-code|minimax|mistral|mistralai|models|moonshot|moonshotai|openai|openai-codex|opencode"
    "|openrouter|qwen|vertex_ai|x-ai|xai|z-ai|zai"
)
EFFORTS = "none|minimal|low|medium|high|xhigh"

# Applied in order, each to the result of the one before.
RULES = (
    (r"\[1m\]$", ""),
    # Cline and OpenRouter. For Gemini, `:thinking` had a price of its own.
    (r"(claude-.+?)(?::(?:1m|thinking|beta))+$", r"\1"),
    (rf"^(?:(?:{PREFIXES})[/:])+", ""),
    (r"^arn:aws[\w-]*:bedrock:[^/]*:(?:inference-profile|foundation-model)/", ""),
    # Bedrock: us.anthropic.claude-opus-4-6-v1
    (r"^(?:[a-z-]+\.)?(?:anthropic|openai)\.", ""),
    (r"^(claude-.+)-v\d(?::\d)?(@\d{8})?$", r"\1\2"),
    # Cursor: claude-4.6-sonnet-medium-thinking. In OpenAI's names `max` is a model.
    (rf"^(claude-.+?)(?:-(?:{EFFORTS}|max|thinking|1m)){{1,3}}$", r"\1"),
    (rf"^((?:gpt|gemini|grok)-.+)-(?:{EFFORTS})$", r"\1"),
    (r"[-@]20\d\d-?[01]\d-?[0-3]\d$", ""),
    (r"^claude-([4-9](?:[.-]\d)?)-(haiku|sonnet|opus)$", r"claude-\2-\1"),
)
FAST_SUFFIX = re.compile(r"[-:]fast(?=(?:\[1m\])?$)")
BEDROCK_REGIONAL = re.compile(r"(?!global\.)(?:[a-z-]+\.)?(?:anthropic|openai)\.")


def spellings(model: str) -> list[str]:
    """The name as logged, then ever plainer names for the same model."""
    names = [model.strip().lower()]
    for pattern, replacement in RULES:
        if (plainer := re.sub(pattern, replacement, names[-1])) != names[-1]:
            names.append(plainer)
    return names


def names_reached(models: Iterable[str], prices: Prices) -> set[str]:
    """The keys of every name that these models go by, and of those that aliases lead on to."""
    reached: set[str] = set()
    waiting = [name for model in models for name in (model, FAST_SUFFIX.sub("", model.lower()))]
    while waiting:
        new = set(map(name_key, spellings(waiting.pop()))) - reached
        reached |= new
        waiting += [alias.model for alias in prices.aliases if name_key(alias.name) in new]
    return reached


def is_local(vendor: str) -> bool:
    return re.sub(r"[^a-z]", "", vendor.lower()) in LOCAL_BACKENDS
