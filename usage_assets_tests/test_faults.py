import subprocess
import sys

from usage_assets_tests.machine import CHECKOUT


def test_a_few_trials_of_the_fault_benchmark_end_well():
    chosen = [f"--only={name}" for name in ("report", "restore", "warehouse", "write-ahead log")]
    command = [sys.executable, "-m", "benchmarks.faults", "--kills=4", "--damages=3", *chosen]

    done = subprocess.run([*command, "--no-dagster"], cwd=CHECKOUT, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "7/7 " in done.stderr
