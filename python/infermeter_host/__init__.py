"""The Python half of the host. It uses only the standard library of Python 3.9."""
