"""Turns tutor logs, as people have them, into rows of `transactions`."""
