# The C library that the wheel and the archive are built against: the oldest that they run on.
name: infermeter-portable
channels:
  - conda-forge
dependencies:
  - sysroot_linux-64=2.28 # [Linux x86_64]
  - sysroot_linux-aarch64=2.28 # [Linux aarch64]
