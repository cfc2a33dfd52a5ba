# The C library with which tools/cross.sh runs Arm code under qemu.
name: infermeter-cross
channels:
  - conda-forge
dependencies:
  - sysroot_linux-aarch64=2.28
