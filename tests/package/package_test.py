"""Every way of including the library works from outside the checkout."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OWN_MACROS = r"FIRST=|SECOND=|NAME=|\w+_EXPORTS|THRUST_\w+_SYSTEM="  # the consumer's, and its CCCL's


def run(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Including(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.source = shutil.copytree(Path(__file__).with_name("consumer"), cls.folder / "consumer")
        cls.packaging, cls.prefix = cls.folder / "packaging", cls.folder / "moved"
        run("cmake", "-S", ROOT, "-B", cls.packaging, "-DHEDGEROW_PROGRAMS=OFF")
        run("cmake", "--install", cls.packaging, "--prefix", cls.folder / "installed")
        (cls.folder / "installed").rename(cls.prefix)

    def configure(self, **values):
        build = Path(tempfile.mkdtemp(dir=self.folder))
        run("cmake", "-G", "Ninja", "-S", self.source, "-B", build, *(f"-D{name}={of}" for name, of in values.items()))
        return build

    def expect_works(self, build, flags=()):
        """It must build nothing but the consumer's files, with no flags but those that it needs."""
        for unit in json.loads((build / "compile_commands.json").read_text()):
            self.assertEqual(Path(unit["file"]).parent, self.source)
            given = {word for word in shlex.split(unit["command"]) if re.match(rf"-(?![Ico]|D({OWN_MACROS}))", word)}
            self.assertLessEqual(given, {"-std=gnu++20", "-pthread", *flags})
        run("cmake", "--build", build)
        self.assertRegex(run("ctest", "--test-dir", build, "--output-on-failure"), r"100% tests passed.* out of 1\n")

    def test_an_install_that_has_been_moved(self):
        self.expect_works(self.configure(FROM="package", PLACE=self.prefix))

    def test_an_archive(self):
        run("cpack", "--config", self.packaging / "CPackConfig.cmake", "-B", self.folder)
        (archive,) = self.folder.glob("hedgerow-*.tar.gz")
        with tarfile.open(archive) as opened:
            (top,) = {Path(name).parts[0] for name in opened.getnames()}
        run("tar", "-C", self.folder, "-xf", archive)
        self.expect_works(self.configure(FROM="package", PLACE=self.folder / top))

    def test_a_subdirectory(self):
        self.expect_works(self.configure(FROM="subdirectory", PLACE=ROOT))

    @unittest.skipUnless((ROOT / ".git").exists(), "this is not a git checkout")
    def test_the_last_commit_from_a_git_url(self):
        commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
        self.expect_works(self.configure(FROM="git", PLACE=ROOT.as_uri(), COMMIT=commit))

    def test_a_bare_include_path(self):
        example = shutil.copytree(ROOT / "examples/composition", self.folder / "example") / "train_and_predict.cpp"
        run("g++", "-std=c++20", "-pthread", "-I", self.prefix / "include", example, "-o", self.folder / "bare")
        self.assertEqual(run(self.folder / "bare"), "0.25\n")

    @unittest.skipUnless(os.environ.get("CUDACXX"), "CUDACXX does not name nvcc")
    def test_cuda_beside_the_consumers_cccl_in_two_shared_libraries(self):
        self.configure(FROM="subdirectory", PLACE=ROOT, CCCL="before")
        self.configure(FROM="package", PLACE=self.prefix, CCCL="after")
        build = self.configure(FROM="package", PLACE=self.prefix, CCCL="twice", CMAKE_CUDA_ARCHITECTURES="OFF")
        own = f"-isystem={self.prefix}/include"
        cmakes = "-forward-unknown-to-host-compiler", "-std=c++20", "-x", "-Xcompiler=-fPIC", "-isystem"
        self.expect_works(build, ("--expt-relaxed-constexpr", "-Werror=cross-execution-space-call", *cmakes, own))
        with self.assertRaisesRegex(AssertionError, r"(?s)error[^\n]*calling a __host__ function.*HostOnly"):
            run("cmake", "--build", build, "--target", "host_only_policy")


if __name__ == "__main__":
    unittest.main()
