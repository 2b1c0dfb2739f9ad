"""A library in a process of its own, so that its crash, hang or choice of runtime libraries harms no other.

The process lasts for all workloads, since importing a library and creating its CUDA context take seconds.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from multiprocessing import Pipe
from pathlib import Path

from adapters import OURS
from answer import Answer
from job import Job

SERVER = Path(__file__).resolve().with_name("server.py")
WARM_UP_ALLOWANCE = 3  # times the limit, since the first includes importing, and perhaps compiling kernels


class Worker:
    def __init__(self, library: str, threads: int, folder: Path, ranks: int) -> None:
        self.library, self.threads, self.folder, self.ranks = library, threads, folder, ranks
        self.hang: Answer | None = None
        self._start()

    def _start(self) -> None:
        self.connection, theirs = Pipe()
        threads = dict.fromkeys(["OMP_NUM_THREADS", "RAYON_NUM_THREADS"], str(self.threads))
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, SERVER, self.library, str(theirs.fileno()), self.folder],
                stdin=subprocess.DEVNULL,
                stdout=sys.__stderr__,
                env=os.environ | threads,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def close(self) -> None:
        """Ends the process and any that it started."""
        if not self.connection.closed:
            self.connection.close()
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def _receive(self, limit: float) -> Answer:
        """The answer comes after the name of each stage."""
        stage = "start"
        while self.connection.poll(limit):
            if isinstance(message := self.connection.recv(), Answer):
                return message
            stage = message
        return Answer(failure=f"stopped: it took over {limit:g} s to {stage}")

    def ask(self, job: Job, limit: float, test: bool = False) -> Answer:
        """After any failure the next job gets a new process, since a CUDA error outlasts the call that met it."""
        if self.connection.closed:
            self._start()
        try:
            self.connection.send((replace(job, ranks=self.ranks), test))
            answer = self._receive(limit)
        except (EOFError, ConnectionError):
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(1)
            self.close()
            return Answer(failure=f"crashed: its status was {self.process.returncode}")
        if answer.failure.startswith(("failed", "stopped")):
            self.close()
        return answer

    def warm_up(self, job: Job, limit: float) -> Answer:
        """A peer that hangs on so little work is not tried again.

        The command needs no warm-up: each run is a new process, whose report sets opening the device apart.
        """
        if self.library == OURS:
            return Answer()
        answer = self.hang or self.ask(job.shortened(), WARM_UP_ALLOWANCE * limit)
        if not self.hang and answer.failure.startswith("stopped"):
            self.hang = replace(answer, failure=f"{answer.failure} in a warm-up")
        return self.hang or answer
