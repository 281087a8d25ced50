"""Has the package's build make the console."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ConsoleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # A checkout's own scripts build it when it changes.
        if version != "editable":
            subprocess.run([sys.executable, Path(self.root, "scripts", "setup-web")], check=True)
