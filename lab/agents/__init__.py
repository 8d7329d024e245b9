"""How to set up and drive each agent."""

from lab.agents.claude import CLAUDE
from lab.agents.codex import CODEX
from lab.agents.gemini import GEMINI

AGENTS = {agent.name: agent for agent in (CLAUDE, CODEX, GEMINI)}
