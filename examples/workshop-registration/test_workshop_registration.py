import unittest
from datetime import datetime, timedelta, timezone

from workshop_registration import WorkshopRegistration

START = datetime(2030, 5, 4, 10, 0, tzinfo=timezone.utc)


class Clock:
    def __init__(self):
        self.now = START - timedelta(days=1)

    def __call__(self):
        return self.now


def workshop_with(*participants, minutes_left=24 * 60):
    clock = Clock()
    workshop = WorkshopRegistration(START, clock)
    for participant in participants:
        workshop.register(participant)
    clock.now = START - timedelta(minutes=minutes_left)
    return workshop


class Registering(unittest.TestCase):
    def test_two_places(self):
        workshop = workshop_with()
        self.assertEqual([workshop.register("Ada"), workshop.register("Ben")], ["confirmed"] * 2)
        self.assertEqual(workshop.confirmed, ("Ada", "Ben"))

    def test_waitlist_keeps_order(self):
        workshop = workshop_with("Ada", "Ben")
        self.assertEqual(workshop.register("Chen"), "waitlisted")
        workshop.register("Dev")
        self.assertEqual(workshop.waitlist, ("Chen", "Dev"))

    def test_ids_are_case_sensitive(self):
        self.assertEqual(workshop_with("Ada", "ada").confirmed, ("Ada", "ada"))

    def test_invalid_id_changes_nothing(self):
        workshop = workshop_with("Ada", "Ben", "Chen")
        for invalid in ["Ada", "Chen", "", "  ", None, 7]:
            with self.assertRaises(ValueError):
                workshop.register(invalid)
        self.assertEqual((workshop.confirmed, workshop.waitlist), (("Ada", "Ben"), ("Chen",)))


class Cancelling(unittest.TestCase):
    def test_early_place_goes_to_next(self):
        workshop = workshop_with("Ada", "Ben", "Chen", "Dev", minutes_left=121)
        workshop.cancel("Ada")
        self.assertEqual((workshop.confirmed, workshop.waitlist), (("Ben", "Chen"), ("Dev",)))
        self.assertEqual(workshop.pending_places, 0)

    def test_early_place_stays_free_if_nobody_waits(self):
        workshop = workshop_with("Ada", "Ben", minutes_left=121)
        workshop.cancel("Ada")
        self.assertEqual(workshop.register("Chen"), "confirmed")

    def test_held_at_exactly_120_minutes(self):
        workshop = workshop_with("Ada", "Ben", "Chen", minutes_left=120)
        workshop.cancel("Ada")
        self.assertEqual((workshop.confirmed, workshop.pending_places), (("Ben",), 1))
        self.assertEqual(workshop.promote(), "Chen")
        self.assertEqual((workshop.confirmed, workshop.pending_places), (("Ben", "Chen"), 0))

    def test_promote_needs_a_held_place_and_someone_waiting(self):
        with self.assertRaises(ValueError):
            workshop_with("Ada", "Ben", "Chen").promote()
        workshop = workshop_with("Ada", "Ben", minutes_left=30)
        workshop.cancel("Ada")
        with self.assertRaises(ValueError):
            workshop.promote()
        self.assertEqual(workshop.pending_places, 1)

    def test_new_arrival_cannot_take_held_place(self):
        workshop = workshop_with("Ada", "Ben", minutes_left=30)
        workshop.cancel("Ada")
        self.assertEqual(workshop.register("Dev"), "waitlisted")

    def test_someone_waiting_cancels_once(self):
        workshop = workshop_with("Ada", "Ben", "Chen", minutes_left=30)
        workshop.cancel("Chen")
        self.assertEqual((workshop.waitlist, workshop.pending_places), ((), 0))
        with self.assertRaises(ValueError):
            workshop.cancel("Chen")

    def test_nothing_changes_from_the_start(self):
        clock = Clock()
        workshop = WorkshopRegistration(START, clock)
        for participant in ["Ada", "Ben", "Chen"]:
            workshop.register(participant)
        clock.now = START - timedelta(minutes=1)
        workshop.cancel("Ada")
        clock.now = START
        with self.assertRaises(ValueError):
            workshop.register("Dev")
        with self.assertRaises(ValueError):
            workshop.cancel("Ben")
        with self.assertRaises(ValueError):
            workshop.promote()
        self.assertEqual((workshop.confirmed, workshop.waitlist), (("Ben",), ("Chen",)))

    def test_times_need_a_zone(self):
        with self.assertRaises(ValueError):
            WorkshopRegistration(START.replace(tzinfo=None))
