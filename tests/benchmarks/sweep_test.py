"""The sweep's verdict on made-up times, and its fits at a tiny scale, which need the Python package and XGBoost."""

import sys
import unittest
from argparse import Namespace
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from io import StringIO
from itertools import chain, repeat
from pathlib import Path
from unittest.mock import patch

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benchmarks/peers"))

import small_fits
import sweep
from sweeping.cases import CASES, SAVINGS, STEPS
from sweeping.fits import fit_hedgerow, fit_xgboost
from sweeping.inputs import Inputs
from sweeping.verdict import Saving, Step, broken_rules, short_leads


class Verdict(unittest.TestCase):
    def breaks(self, rule, **times):
        return bool(broken_rules([rule], times))

    def test_a_rise_or_a_drop_at_a_threshold_is_a_jump(self):
        step = Step("a", "b", "codes are wider")
        self.assertEqual([self.breaks(step, a=1, b=b) for b in (0.79, 0.81, 1.24, 1.26)], [True, False, False, True])
        (fault,) = broken_rules([step], {"a": 1, "b": 2})
        self.assertEqual(fault.text, "jump: b takes 2.00 times as long as a, where codes are wider")

    def test_more_work_may_take_longer(self):
        step = Step("a", "b", "", growth=2)
        self.assertEqual([self.breaks(step, a=1, b=b) for b in (1, 2.4, 2.6)], [False, False, True])

    def test_a_level_may_cost_twice_the_last(self):
        step = Step("b", "c", "", before="a")
        self.assertEqual([self.breaks(step, a=1, b=2, c=c) for c in (4.9, 5.1)], [False, True])
        self.assertFalse(self.breaks(step, a=3, b=2, c=2))

    def test_sampling_may_be_slower_only_by_noise(self):
        self.assertEqual([self.breaks(Saving("a", "b"), a=a, b=1) for a in (0.1, 1.04, 1.06)], [False, False, True])

    def test_a_rule_needs_all_its_cases(self):
        self.assertFalse(self.breaks(Step("b", "c", "", before="a"), b=1, c=9))

    def test_the_lead_must_be_four(self):
        faults = short_leads({"a": 1, "b": 1, "c": 1}, {"a": 4, "b": 3.9})
        self.assertEqual([fault.cases for fault in faults], [("b",)])

    def test_every_rule_compares_cases_that_exist_and_have_the_same_rounds(self):
        for rule in (*STEPS, *SAVINGS):
            self.assertEqual(len({CASES[name].rounds for name in rule.cases}), 1, rule)


class Script(unittest.TestCase):
    def faults(self, seconds):
        """`seconds` are what the fits of base and bins-257 take, in the order in which they are timed."""
        cases = {name: CASES[name] for name in ("base", "bins-257")}
        args = Namespace(alone=True, scale=0.001, repeats=1, enough=1)
        clock = patch("sweeping.timings.timed", side_effect=((100, each) for each in seconds))
        with clock, patch("sweep.fit_hedgerow"), redirect_stdout(StringIO()):
            return sweep.sweep(cases, args)

    def test_one_slow_run_is_no_jump(self):
        self.assertEqual(self.faults(chain([1, 2], repeat(1))), [])

    def test_a_jump_that_lasts_is_a_fault(self):
        self.assertEqual([fault.cases for fault in self.faults([1, 2] * 5)], [("base", "bins-257")])

    def test_a_fault_fails_the_script(self):
        faults = short_leads({"base": 1}, {"base": 2})
        with patch("sweep.sweep", return_value=faults), patch("sys.argv", ["sweep.py"]):
            self.assertRaisesRegex(SystemExit, "base is 2.00 times as fast", sweep.main)

    def test_an_unknown_case_is_refused(self):
        with patch("sys.argv", ["sweep.py", "bins-7"]), redirect_stderr(StringIO()) as errors:
            self.assertRaises(SystemExit, sweep.main)
        self.assertIn("no case is called bins-7", errors.getvalue())


class Fits(unittest.TestCase):
    def test_inputs_have_the_form_that_the_case_names(self):
        inputs = Inputs([CASES["base"]], 0.001)
        x = inputs.of(CASES["column-major-doubles"]).first(100).training.x
        self.assertTrue(x.flags.f_contiguous and x.dtype == np.float64)
        self.assertAlmostEqual(np.mean(inputs.of(CASES["weights-mostly-zero"]).training.weights == 0), 0.9, delta=0.05)
        self.assertEqual(len(inputs.of(CASES["valid-auc"]).validation.y), 200)

    def test_both_libraries_accept_every_case(self):
        cases = {name: case for name, case in CASES.items() if name != "features-20000"}  # which takes gigabytes
        cases |= {f"small {name}": case for name, case in small_fits.CASES.items()}
        inputs = Inputs(cases.values(), 0.001)
        for name, case in cases.items():
            with self.subTest(name):
                for fit in fit_hedgerow, fit_xgboost:
                    self.assertEqual(fit(replace(case, rounds=2).but(device="cpu", nthread=1), inputs.of(case)), 2)


if __name__ == "__main__":
    unittest.main()
