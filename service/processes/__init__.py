"""What all of Vuelta's processes share: how they start and stop, and what they may use."""
