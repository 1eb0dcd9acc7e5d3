"""Where the sources and the built programs are."""
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))
TOOL = BUILD / "bin/mpicensus"
COLLECTOR = BUILD / "lib/libmpicensus.so"
