"""How this program starts itself: with this Python, and nothing from the working directory."""

import sys

LAUNCHER = (sys.executable, "-P", "-m", "usage_assets")
