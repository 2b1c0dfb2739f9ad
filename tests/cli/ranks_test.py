"""The command under mpirun, on loopback. With HEDGEROW_REQUIRE_GPU set, it also runs on a GPU."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from support import PROGRAM, TRAIN, CommandTest, noisy_rows

MPIRUN = Path(__file__).resolve().parents[2] / ".ci" / "mpirun_here"
SAMPLED = "subsample=0.7 colsample_bynode=0.7 num_round=4"
NCCL_ON_ONE_GPU = "NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 NCCL_HOSTID=$OMPI_COMM_WORLD_RANK"


class UnderMpirun(CommandTest):
    def setUp(self):
        super().setUp()
        # Only the last rows have one of the categories.
        self.rows = [(a, b, "late" if n > 280 else "ab"[n % 2], y) for n, (a, b, y) in enumerate(noisy_rows(300))]
        self.write_table("train.csv", "a,b,c,y", self.rows)

    def start(self, ranks, line, environment=""):
        """Each rank notes its process id, and $RANK in the line is its number."""
        script = f'RANK=$OMPI_COMM_WORLD_RANK; echo $$ > pid$RANK; exec env {environment} "$0" {line}'
        words = [MPIRUN, str(ranks), "sh", "-c", script, PROGRAM]
        job = subprocess.Popen(words, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.addCleanup(job.communicate)
        self.addCleanup(job.terminate)
        return job

    def run_ranks(self, ranks, line, status=0, environment=""):
        job = self.start(ranks, line, environment)
        out, said = job.communicate(timeout=120)
        self.assertEqual(job.returncode, status, said)
        return out, said

    def assert_all_refuse(self, line, *parts):
        self.write("model.json", "earlier")
        _, said = self.run_ranks(3, line, status=2)
        self.assertEqual(said.count("hedgerow: "), 1, said)
        for part in parts:
            self.assertIn(part, said)
        self.assertEqual(self.read("model.json"), "earlier")

    def fault(self, line, fault, environment=""):
        """Sends rank 1 of a long run a signal, or calls `fault` on its id, once it trains. Returns what was said."""
        for name in ("saved.json", "pid1"):
            (self.folder / name).unlink(missing_ok=True)
        job = self.start(3, f"{line} num_round=100000 --checkpoint saved.json --checkpoint-every 2", environment)
        while not (self.folder / "saved.json").exists():
            self.assertIsNone(job.poll())
            time.sleep(0.02)
        pid = int(self.read("pid1"))
        fault(pid) if callable(fault) else os.kill(pid, fault)
        _, said = job.communicate(timeout=60)
        self.assertNotEqual(job.returncode, 0)
        self.assertFalse((self.folder / "model.json").exists())
        return said


class OnCpus(UnderMpirun):
    def test_shares_of_one_file_give_the_model_and_the_scores_of_one_rank(self):
        line = f"{TRAIN} --valid train.csv --report report.json {SAMPLED}"
        scores, expected = self.run_command(line).stdout, self.read("model.json")
        out, said = self.run_ranks(4, line)
        self.assertEqual((out, self.read("model.json")), (scores, expected))
        self.assertEqual(json.loads(self.read("report.json"))["ranks"], 4)
        self.assertRegex(said, r"^Trained 4 rounds on 300 rows .* on 4 ranks[^\n]*\n$")

    def test_files_of_their_own_may_be_uneven_or_empty_and_lack_features(self):
        lines = [f"{y} 0:{a}" + (f" 5:{b}\n" if n > 200 else "\n") for n, (a, b, y) in enumerate(noisy_rows(300))]
        for name, part in {"all": lines, 0: lines[:20], 1: [], 2: lines[20:]}.items():
            self.write(f"part-{name}.svm", "".join(part))
        train = f"train --model model.json tree_method=approx {SAMPLED} --data"
        expected = self.model_of(f"{train} part-all.svm")
        self.run_ranks(3, f"{train} part-{{rank}}.svm")
        self.assertEqual(self.read("model.json"), expected)

    def test_a_launcher_that_gives_no_size_still_makes_one_job(self):
        expected = self.model_of(TRAIN)
        only_a_rank = "-u OMPI_COMM_WORLD_SIZE -u OMPI_COMM_WORLD_LOCAL_SIZE"
        self.run_ranks(2, f"{TRAIN} --report report.json", environment=only_a_rank)
        self.assertEqual((json.loads(self.read("report.json"))["ranks"], self.read("model.json")), (2, expected))

    def test_a_rank_of_another_mpis_launcher_does_not_train_alone(self):
        hidden = "-u OMPI_COMM_WORLD_SIZE -u OMPI_COMM_WORLD_LOCAL_SIZE"
        for variables in ("PALS_LOCAL_SIZE=2", "MPI_LOCALNRANKS=2"):
            self.assertIn("train alone", self.run_ranks(1, TRAIN, status=2, environment=f"{hidden} {variables}")[1])
        for name in ("PMIX_RANK", "PMI_ID", "PALS_RANKID"):
            words = [PROGRAM, "predict", "--data=train.csv", "--model=model.json"]
            done = subprocess.run(words, env=os.environ | {name: "1"}, capture_output=True, text=True, check=False)
            self.assertIn("without mpirun", done.stderr)

    def test_open_mpis_default_binding_is_undone_and_a_chosen_one_is_kept(self):
        if not shutil.which("taskset") or len(os.sched_getaffinity(0)) < 2:
            self.skipTest("it needs two cores and taskset")

        def device(variables):
            # The launcher is told not to bind, so this does what it would have done.
            bound = f"-u OMPI_MCA_hwloc_base_binding_policy OMPI_MCA_orte_bound_at_launch=1 {variables}"
            core = min(os.sched_getaffinity(0))
            self.run_ranks(1, f"{TRAIN} --report report.json", environment=f"{bound} taskset -c {core}")
            return json.loads(self.read("report.json"))["device"]

        self.run_command(f"{TRAIN} --report report.json")
        unbound = json.loads(self.read("report.json"))["device"]
        self.assertEqual(device(""), unbound)
        self.assertRegex(device("OMPI_MCA_hwloc_base_binding_policy=core"), r"\(1 thread")

    def test_values_that_merge_only_across_ranks_are_refused(self):
        self.write_table("train.csv", "t,y", [(1750000000 + row // 100, row) for row in range(300)])
        self.assert_all_refuse(TRAIN, "3 bins, but only 1")

    def test_cv_gives_the_table_of_one_rank(self):
        line = f"cv --data train.csv --label y --folds 3 {SAMPLED}"
        self.assertEqual(self.run_ranks(3, line)[0], self.run_command(line).stdout)

    def test_a_mismatch_is_one_error_that_names_the_field(self):
        self.assert_all_refuse(f"{TRAIN} max_depth=$((4 + RANK / 2))", "rank 2", "max_depth=5", "max_depth=4")
        self.assert_all_refuse(f"{TRAIN} num_round=$((4 + RANK % 2))", "rank 1", "num_round=5")
        self.assert_all_refuse(f"{TRAIN} tree_method=$([ $RANK = 1 ] && echo approx || echo hist)", "tree_method")
        self.assert_all_refuse(f"{TRAIN} $([ $RANK = 1 ] && echo --valid train.csv)", "rank 1", "--valid")
        self.assert_all_refuse(f"{TRAIN} eval_metric=mphe huber_slope=$((1 + RANK))", "rank 1", "huber_slope=2")
        self.assert_all_refuse(f"$([ $RANK = 1 ] && echo cv --data train.csv --label y || echo {TRAIN})", "subcommands")

    def test_ranks_must_continue_the_same_model(self):
        for name, words in {"a0": "", "a1": "--ignore c", "b0": "", "b1": "eta=0.1"}.items():
            self.run_command(f"train --data train.csv --label y --model {name}.json {words}")
        self.assert_all_refuse(f"{TRAIN} --from a$((RANK % 2)).json", "rank 1", "models to continue")
        self.assert_all_refuse(f"{TRAIN} --from b$((RANK % 2)).json", "rank 1", "model to continue")

    def test_no_file_is_left_unread_and_no_row_predicted_twice(self):
        for rank in range(4):
            self.write_table(f"part{rank}.csv", "a,b,c,y", self.rows[rank::4])
        self.assert_all_refuse("train --data part{rank}.csv --label y --model model.json", "would read part3.csv")
        self.assertIn("without mpirun", self.run_ranks(2, "predict --data train.csv --model model.json", status=2)[1])

    def test_bad_input_on_one_rank_is_one_error_that_names_it(self):
        self.assert_all_refuse(f"{TRAIN} $([ $RANK = 2 ] && echo max_dept=3)", "rank 2", "max_depth")
        self.assert_all_refuse(f"{TRAIN} $([ $RANK = 1 ] && echo device=cuda:63)", "rank 1", "cuda:63")
        self.assert_all_refuse(f"{TRAIN} objective=survival:cox", "rank")
        self.write_table("train.csv", "a,b,c,y", [*self.rows, (1, 2, "a", -1)])
        self.assert_all_refuse(f"{TRAIN} objective=count:poisson", "rank 2", "label -1", "shares begin at rows [0,")
        self.write_table("train.csv", "a,b,c,y", [*self.rows, (1, 2, "a", "")])
        self.assert_all_refuse(TRAIN, "rank 2", "302")

    def test_a_group_on_two_ranks_is_refused(self):
        for rank, queries in enumerate([(1, 2), (3, 4), (5, 2)]):
            self.write(f"part{rank}.svm", "".join(f"{n % 2} qid:{queries[n // 3]} 0:{n}\n" for n in range(6)))
        self.assert_all_refuse("train --data part{rank}.svm --model model.json objective=rank:ndcg", "rank 0", "rank 2")

    def test_a_lost_rank_ends_the_job_and_its_checkpoint_resumes_on_other_ranks(self):
        line = f"{TRAIN} subsample=0.7 collective_timeout=3"
        self.fault(line, signal.SIGKILL)
        self.assertIn("timed out after 3000 ms", self.fault(line, signal.SIGSTOP))
        expected = self.model_of(f"{line} num_round={self.rounds('saved.json') + 3}")
        self.run_ranks(2, f"{TRAIN} subsample=0.7 --from saved.json num_round=3")
        self.assertEqual(self.read("model.json"), expected)

    def test_one_ranks_interrupt_stops_all_and_keeps_the_rounds(self):
        self.assertIn("saved", self.fault(TRAIN, signal.SIGINT))
        self.assertGreaterEqual(self.rounds("model.interrupted.json"), 2)

    def test_a_rank_that_runs_out_of_memory_ends_the_job(self):
        if b"__asan_init" in PROGRAM.read_bytes():
            self.skipTest("the sanitizer cannot run under a limit on addresses")
        # Its forest grows with every round, and its heap no longer can, unless it may borrow what threads reserved.
        line = f"{TRAIN} max_depth=0 eta=0.0001 lambda=0"
        said = self.fault(line, lambda pid: resource.prlimit(pid, resource.RLIMIT_AS, (1, 1)), "MALLOC_ARENA_MAX=1")
        self.assertIn("rank 1", said)


@unittest.skipUnless(os.environ.get("HEDGEROW_REQUIRE_GPU", "0") != "0", "it needs a GPU")
class OnOneGpu(UnderMpirun):
    def test_two_nccl_ranks_and_three_staged_ones_give_the_cpus_model(self):
        for method in ("hist", "approx"):
            line = f"{TRAIN} {SAMPLED} tree_method={method}"
            expected = self.model_of(line)
            for ranks, collective in ((2, "nccl"), (3, "staged")):
                (self.folder / "model.json").unlink()
                self.run_ranks(ranks, f"{line} device=cuda:0 collective={collective}", environment=NCCL_ON_ONE_GPU)
                self.assertEqual(self.read("model.json"), expected)

    def test_ranks_on_one_gpu_are_refused_before_any_data_is_read(self):
        line = "train --data absent.csv --label y --model model.json device=cuda:0"
        self.assert_all_refuse(line, "rank 0: host", "rank 2: host", "GPU-", "mpirun", "collective=staged")

    def test_a_stopped_nccl_rank_ends_the_job(self):
        said = self.fault(f"{TRAIN} device=cuda:0 collective_timeout=10", signal.SIGSTOP, NCCL_ON_ONE_GPU)
        self.assertIn("timed out after 10000 ms", said)


if __name__ == "__main__":
    unittest.main()
