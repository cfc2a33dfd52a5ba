"""One module for each runtime, named after it, with a class `Adapter`; see ../protocol.py."""
