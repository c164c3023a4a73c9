"""Turning what a user asks for into a plan that can be stored. Bad input is refused here."""
