import unittest

from workshop_registration import WorkshopRegistration


def workshop_with(*participants):
    workshop = WorkshopRegistration()
    for participant in participants:
        workshop.register(participant)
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
