"""The classes that users subclass for their own problems. `service/plugins.py` exports them."""
