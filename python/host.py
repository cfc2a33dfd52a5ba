"""Makes the user's interpreter a worker: infermeter's C loop runs in it and calls back."""

import os
import sys

# Before importing anything that an old interpreter could not parse.
if sys.hexversion < 0x03090000:
    sys.exit(sys.executable + " is older than Python 3.9; name a later one with --python")


def main() -> int:
    import ctypes
    import faulthandler

    # Python put this folder first on the path, where it would hide modules of the user's.
    folder = os.path.dirname(os.path.realpath(__file__))
    others = [entry for entry in sys.path if os.path.realpath(entry) != folder]
    sys.path[:] = [folder, *others]
    import infermeter_host.bridge  # noqa: F401

    sys.path[:] = others
    sys.argv[:] = ["infermeter"]

    # A worker is killed and never flushes, yet what it printed last may explain a crash.
    sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
    faulthandler.enable(all_threads=False)
    # PyDLL keeps the interpreter's lock, so no call has to take it.
    return int(ctypes.PyDLL(os.path.join(folder, "infermeter-worker.so")).im_worker_serve())


if __name__ == "__main__":
    sys.exit(main())
