cmake_minimum_required(VERSION 3.20)
project(simulation C Fortran)

find_package(Tenon REQUIRED)
if(Tenon_HAS_CUDA)
  enable_language(CUDA)
endif()
tenon_add_library(gas SPEC gas.lua)

add_executable(main main.F90)
target_link_libraries(main gas)
