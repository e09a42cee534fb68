FC = gfortran
CFLAGS ?= -O2
CPPFLAGS += -Ibuild $(shell pkg-config --cflags tenon)
LDLIBS += $(shell pkg-config --libs tenon)

objects = build/gas-c.o
ifeq ($(shell pkg-config --variable=has_cuda tenon),true)
objects += build/gas-cuda.o
endif

build/main: build/gas.F90 main.F90 $(objects)
	$(FC) $(FFLAGS) $(CPPFLAGS) -Jbuild $^ -o $@ $(LDLIBS)

build/gas-cuda.o: build/gas-cuda.cu
	nvcc $(NVCCFLAGS) $(CPPFLAGS) $(shell pkg-config --variable=cuda_flags tenon) -c $< -o $@

build/gas.h build/gas-c.c build/gas-cuda.cu build/gas.F90 &: gas.lua
	tenon $< -o build --depfile build/gas.d
-include build/gas.d
