""".ci/mpirun_here hides its launch from the network, or says that it cannot. Stand-ins take mpirun's place."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / ".ci/mpirun_here"
TELL_NETWORK = f"""#!{sys.executable}
import os, socket, sys
with socket.create_server(("127.0.0.1", 0)) as server:
    socket.create_connection(server.getsockname()).close()
print(os.readlink("/proc/self/ns/net"), *sys.argv[-3:], sep="|")
sys.exit(7)
"""


class Launcher(unittest.TestCase):
    def launch(self, **programs):
        """Whether the launch had a network of its own, and what the script said."""
        with tempfile.TemporaryDirectory() as folder:
            for name, text in programs.items():
                Path(folder, name).write_text(text)
                Path(folder, name).chmod(0o700)
            path = {"PATH": f"{folder}:{os.environ['PATH']}"}
            done = subprocess.run(
                [SCRIPT, "2", "a program", ""], env=os.environ | path, capture_output=True, text=True, check=False
            )
        network, *words = done.stdout.rstrip("\n").split("|")
        self.assertEqual((done.returncode, words), (7, ["2", "a program", ""]), done.stderr)
        return network != str(Path("/proc/self/ns/net").readlink()), done.stderr

    def test_a_launch_has_its_own_loopback(self):
        if subprocess.run("unshare --net --map-root-user true", shell=True, capture_output=True).returncode != 0:
            self.skipTest("no network namespace can be made here")
        self.assertEqual(self.launch(mpirun=TELL_NETWORK), (True, ""))

    def test_it_says_so_where_there_can_be_none(self):
        hidden, said = self.launch(mpirun=TELL_NETWORK, unshare="#!/bin/sh\nexit 1\n")
        self.assertFalse(hidden)
        self.assertIn("listens on every interface", said)


if __name__ == "__main__":
    unittest.main()
