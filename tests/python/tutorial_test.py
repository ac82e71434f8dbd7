import re
import unittest

import punctuate
from programs import Programs


class Tutorial(Programs):
    def test_a_log_is_fitted_as_the_page_says(self):
        printed = self.follow("fitting.md")
        self.assertIn("- commands act 60 ms late", printed)
        self.assertIn("- commands meet a dead band of 0.1 ", printed)
        self.assertNotIn("residual", printed)
        push = float(re.search(r"^push,m/s2,2,([\d.]+),", printed, re.MULTILINE)[1])
        self.assertAlmostEqual(push, 4, delta=0.02)

    def test_a_wrong_model_is_corrected_as_the_page_says(self):
        printed = self.follow("your-own-robot.md", end="## Whole episodes")
        self.assertLess(len((self.folder / "cart.py").read_text().splitlines()), 40)
        self.assertIn("keeps the contract", printed)
        self.assertIn("commands act 150 ms late", printed)
        alone, corrected = map(float, re.findall(r"^Fitness ([\d.]+)", printed, re.MULTILINE))
        self.assertGreater(corrected, 1)
        self.assertLess(alone, corrected / 2)

    def test_a_robot_learns_as_the_page_says(self):
        printed = self.follow("your-own-robot.md", begin="## Whole episodes")
        self.assertLess(len((self.folder / "robot.py").read_text().splitlines()), 40)
        self.assertIn("keeps the contract", printed)
        speed = float(re.search(r"throws at up to ([\d.]+) m/s", printed)[1])
        self.assertAlmostEqual(speed, 6.5, delta=0.2)
        alone, model, fitted = map(float, re.findall(r"^Fitness ([\d.]+)", printed, re.MULTILINE))
        self.assertLess(alone, 0.1)
        self.assertAlmostEqual(model, 1, delta=0.1)
        self.assertLess(fitted, 0.1)
        self.assertEqual(punctuate.load_run(self.folder / "fitted.run").ledger.robot_episodes, 12)


if __name__ == "__main__":
    unittest.main()
