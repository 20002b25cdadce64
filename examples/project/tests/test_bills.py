import time
import unittest

from bills import add_tip, show, split


class BillTests(unittest.TestCase):
    def setUp(self):
        time.sleep(0.3)  # Slow enough to watch, ask about or cancel.

    def test_tip_is_added(self):
        self.assertEqual(add_tip(2000, 15), 2300)

    def test_tip_is_rounded(self):
        self.assertEqual(add_tip(999, 10), 1099)

    def test_even_split(self):
        self.assertEqual(split(900, 3), [300, 300, 300])

    def test_split_keeps_every_cent(self):
        self.assertEqual(sum(split(100, 3)), 100)

    def test_somebody_must_pay(self):
        with self.assertRaises(ValueError):
            split(100, 0)

    def test_cents_have_two_digits(self):
        self.assertEqual(show(1205), "$12.05")
