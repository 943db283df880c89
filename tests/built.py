"""Where the programs under test are."""

import os
from pathlib import Path

BUILD = Path(os.environ.get("IBVET_BUILD", "build")).absolute()
IBVET = BUILD / "bin" / "ibvet"
IBVET_AGENT = BUILD / "bin" / "ibvet-agent"
IBVET_SIM = BUILD / "bin" / "ibvet-sim"
SIM_LIBRARY = BUILD / "lib" / "ibvet"
