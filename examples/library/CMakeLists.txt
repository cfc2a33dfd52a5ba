# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(infermeter_examples LANGUAGES C)

find_package(infermeter 0.1 REQUIRED)

foreach(name compare tokenize logmel)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE infermeter::infermeter)
endforeach()
