FC = gfortran
CPPFLAGS += -Ibuild $(shell pkg-config --cflags tenon)
LDLIBS += $(shell pkg-config --libs tenon)

all: build/from_fortran build/from_c

build/dsmc.h build/dsmc-c.c build/dsmc.F90 &: dsmc.lua
	tenon $< -o build --depfile build/dsmc.d
-include build/dsmc.d

build/from_fortran: build/dsmc.F90 main.F90 build/dsmc-c.o
	$(FC) $(FFLAGS) $(CPPFLAGS) -Jbuild $^ -o $@ $(LDLIBS)

build/from_c: main.c build/dsmc-c.o
	$(CC) $(CFLAGS) $(CPPFLAGS) $^ -o $@ $(LDLIBS)
