"""Generated home folders, kept between runs."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import click
import msgspec

from usage_assets import synthetic
from usage_assets.synthetic import Totals


@dataclass(frozen=True)
class Logs:
    """A generated home folder. Read it only: `Bench.sandbox` gives a copy to work on."""

    home: Path
    totals: Totals

    @property
    def files(self) -> list[Path]:
        return list(self.home.rglob("*.json*"))

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files)


def cached_logs(home: Path, generate: Callable[[Path], Totals]) -> Logs:
    """Generate `home`, unless this version of the generator has already finished doing so."""
    sources = sorted(Path(synthetic.__file__).parent.glob("*.py"))
    version = sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:12]
    receipt = home / f"totals-{version}"
    if not receipt.exists():
        click.echo(f"Generating {home}", err=True)
        shutil.rmtree(home, ignore_errors=True)
        receipt.write_bytes(msgspec.json.encode(generate(home)))
    return Logs(home, msgspec.json.decode(receipt.read_bytes(), type=Totals))
