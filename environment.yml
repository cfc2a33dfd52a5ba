# What the program is built from. `make` installs it into .deps/build. A comment in brackets
# limits a package to the machines whose `uname -sm` starts so.
name: infermeter-build
channels:
  - conda-forge
dependencies:
  - cmake=4.4.4
  - pkg-config=0.29.2
  - onnxruntime-cpp=1.24.2=*cpu
  - jansson=2.15.0
  - openssl=3.6.5
  - libcurl=8.23.0
  - libzip=1.12.1
  - zlib=1.3.2
  - pcre2=10.47
  - libutf8proc=2.11.3
  - uchardet=0.0.8 # [Linux]
  - libsndfile=1.2.2
  - mpg123=1.33.7
  - soxr=0.1.3
  - libjpeg-turbo=3.2.0
  - libpng=1.6.59
  - libwebp-base=1.6.0
  - libexif=0.6.26
  - libhwloc=2.15.0=default*
  - cairo=1.18.6
  # cairo.pc requires the .pc files of these.
  - expat=2.8.5
  - freetype=2.14.3
  - xorg-xorgproto=2025.1
  - opencl-headers=2025.06.13
  - ocl-icd=2.3.4 # [Linux]
  - cmocka=2.0.1
