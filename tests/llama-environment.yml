# llama.cpp with its header and tools. `make test` installs it into .deps/llama, apart from the
# other references, whose numerical libraries it would replace.
name: infermeter-llama
channels:
  - conda-forge
dependencies:
  - llama.cpp=9222=cpu*
