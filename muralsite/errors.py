class Refusal(Exception):
    """Something cannot be done, for a reason that its message gives to the person who asked.

    Commands print it, the API answers 400 with it, and a job fails with it.
    """


class NoRoom(Refusal):
    """The disk is too full, so the same request may succeed later. The API answers 507."""
