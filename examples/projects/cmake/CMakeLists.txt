cmake_minimum_required(VERSION 3.20)
project(simulation C Fortran)

find_package(Tenon REQUIRED)
tenon_add_library(dsmc SPEC dsmc.lua)

add_executable(from_fortran main.F90)
target_link_libraries(from_fortran dsmc)
add_executable(from_c main.c)
target_link_libraries(from_c dsmc)
