"""Installs the programs, and runs and measures their commands."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Failed(Exception):
    """A command ended with an error."""


@dataclass(frozen=True)
class Settings:
    cache: Path
    mb: int
    seed: int
    runs: int
    jvm: bool


@dataclass(frozen=True)
class Measure:
    seconds: float
    peak_mb: int = 0
    output_bytes: int = 0


def install(prefix: Path, *packages: str) -> Path:
    if not prefix.exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages], check=True)
    return prefix


def duckdb(sql: str) -> str:
    return f"duckdb -csv -noheader -c {shlex.quote(sql)}"


class Workbench:
    """Runs shell commands in a folder of inputs, with cleave and its peers on PATH.

    In a command, OUT stands for a path in a folder that is emptied before each measure, and WORK for a
    folder that lasts as long as the workbench.
    """

    def __init__(self, settings: Settings, work: Path) -> None:
        self.settings, self.work = settings, work
        self.out = work / "out" / "result"
        native = install(settings.cache / "native", "duckdb-cli", "polars", "zstd", "python=3.12")
        path = os.pathsep.join([str(work / "bin"), str(native / "bin"), os.environ["PATH"]])
        self.environment = os.environ | {"PATH": path, "LC_ALL": "C"}

    @staticmethod
    @contextmanager
    def open(settings: Settings, cleave: Path | None) -> Iterator["Workbench"]:
        settings.cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="run-", dir=settings.cache) as folder:
            programs = Path(folder) / "bin"
            programs.mkdir()
            packages = ["./bench/gen", "./bench/operators", "./examples/wordcount"] + ["./cmd/cleave"] * (cleave is None)
            subprocess.run(["go", "build", "-o", programs, *packages], cwd=CHECKOUT, check=True)
            if cleave:
                shutil.copy(cleave, programs / "cleave")
            yield Workbench(settings, Path(folder))

    @cached_property
    def jvm_peers(self) -> dict[str, str]:
        """Each peer's command, which takes: JOB INPUT OUTPUT PARTS. There are none without --jvm."""
        if not self.settings.jvm:
            return {}
        flink = install(self.settings.cache / "flink", "--no-deps", "apache-flink-libraries=1.20.0")
        spark = install(self.settings.cache / "spark", "pyspark", "python=3.12")
        jars = f"{flink}/pyflink/lib/*"
        subprocess.run(["javac", "-nowarn", "-cp", jars, "-d", self.work, HERE / "peers" / "RangeJobs.java"], check=True)
        opens = [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in ("util", "lang")]
        java = ["java", "-Xmx6g", "-XX:MaxDirectMemorySize=4g", *opens, "-cp", f"{jars}:{self.work}", "RangeJobs"]
        python = ["env", "SPARK_LOCAL_IP=127.0.0.1", f"{spark}/bin/python", str(HERE / "peers" / "spark_jobs.py")]
        return {"flink": shlex.join(java), "spark": shlex.join(python)}

    def expand(self, command: str) -> str:
        # Folders of inputs lie beside the work folder, so these paths need no quoting.
        work = f"../{self.work.name}"
        return re.sub(r"\bWORK\b", work, re.sub(r"\bOUT\b", "WORK/out/result", command))

    def output(self, command: str, data: Path) -> str:
        """Runs a command and returns what it printed."""
        done = subprocess.run(
            ["bash", "-ec", self.expand(command)], cwd=data, env=self.environment, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise Failed(f"{command[:200]}\n{done.stderr[-2000:]}")
        return done.stdout

    def measure(self, command: str, data: Path) -> Measure:
        """Runs a command. Its peak is that of its largest process, and never reads below this script's own."""
        shutil.rmtree(self.out.parent, ignore_errors=True)
        self.out.parent.mkdir()
        os.sync()
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            start = time.monotonic()
            child = subprocess.Popen(["sh", "-c", self.expand(command)], cwd=data, env=self.environment, stdout=log, stderr=log)
            _, child.returncode, usage = os.wait4(child.pid, 0)
            seconds = time.monotonic() - start
            log.seek(0)
            text = log.read()
        if child.returncode:
            raise Failed(f"{command[:200]}\n{text[-2000:]}")
        own_clock = re.search(r"^job_ms (\d+)$", text, re.M)
        written = sum(path.stat().st_size for path in self.out.parent.rglob("*") if path.is_file())
        return Measure(int(own_clock[1]) / 1000 if own_clock else seconds, usage.ru_maxrss * 1024 // 10**6, written)
