# Builds the Fortran face. Its libraries are C; only the compiled modules need gfortran.

ifeq ($(origin FC),default)
FC = gfortran
endif

FORTRAN_GLUE = $(wildcard capi/fortran/glue/*) $(wildcard capi/front/*.h)
FORTRAN_OBJECTS = $(BUILD)/obj/fortran
FORTRAN_MAJOR := $(shell $(FC) --version 2>/dev/null | grep -q "^GNU Fortran" && $(FC) -dumpversion | cut -d. -f1)
FORTRAN_MODULES = $(if $(filter-out 4 5 6 7 8,$(FORTRAN_MAJOR)),$(FORTRAN_OBJECTS)/modules-$(FORTRAN_MAJOR).o)

capi: $(BUILD)/include/mpif.h $(BUILD)/include/mpi.f90 $(BUILD)/lib/libmpi_fortran.so

$(BUILD)/include/mpif.h: capi/fortran/include/mpif_generated.h
	install -D -m 644 $< $@

$(BUILD)/include/mpi.f90: capi/fortran/include/mpi_generated.f90
	install -D -m 644 $< $@

# The object has only what class(*) needs to know of the types. For any gfortran but the
# one that is noted here, mpifort compiles the modules again.
$(FORTRAN_OBJECTS)/modules-%.o: $(BUILD)/include/mpi.f90
	@mkdir -p $(@D)
	@rm -f $(@D)/modules-*.o
	$(FC) -fPIC -J$(<D) -c -o $@ $<
	@echo $* >$(<D)/mpi.mod.gfortran

# $(call fortran-library,HEADERS,FRONT) optimises only the routines that are called often.
FORTRAN_CC = $(CC) $(CFLAGS) -g0 -std=gnu11 -Wall -fPIC -fno-plt -fvisibility=hidden -fno-stack-protector
define fortran-library
	@mkdir -p $(FORTRAN_OBJECTS)
	$(FORTRAN_CC) -I$(1) -c -o $(FORTRAN_OBJECTS)/$(2).o capi/fortran/glue/hot_generated.c
	$(FORTRAN_CC) -I$(1) -O0 -shared -Wl,-soname,$(@F),-z,nodelete,-z,defs,--disable-new-dtags,-rpath,'$$ORIGIN' $(LDFLAGS) -o $@ \
		$(FORTRAN_OBJECTS)/$(2).o $(filter-out %/hot_generated.c,$(filter %.c %.o,$^)) -L$(@D) -l$(2) -pthread
endef

$(BUILD)/lib/libmpi_fortran.so.1: $(FORTRAN_GLUE) $(FORTRAN_MODULES) $(BUILD)/lib/libmpi_abi.so
	$(call fortran-library,capi/include,mpi_abi)

$(BUILD)/lib/libmpi_fortran.so: $(BUILD)/lib/libmpi_fortran.so.1
	ln -sf $(<F) $@

$(BUILD)/lib/libweft-%-fortran.so: $(FORTRAN_GLUE) $(BUILD)/lib/libweft-%.so
	$(call fortran-library,capi/foreign/$*,weft-$*)

MPICH_FORTRAN = $(addprefix $(BUILD)/lib/weft/mpich/,libmpifort.so.12 libmpichfort.so.12)
OPENMPI_FORTRAN = $(addprefix $(BUILD)/lib/weft/openmpi/,libmpi_mpifh.so.40 libmpi_usempi_ignore_tkr.so.40)
$(MPICH_FORTRAN): $(BUILD)/lib/libweft-mpich-fortran.so
$(OPENMPI_FORTRAN): $(BUILD)/lib/libweft-openmpi-fortran.so
capi: $(MPICH_FORTRAN) $(OPENMPI_FORTRAN)

# Meson asks every name of a wrapper, and would find another library's mpiCC.
LINKS += mpifort mpif90 mpif77 mpiCC

# For pkg-config. Build systems also ask for MPI by the names of Open MPI's and MPICH's files.
PACKAGE_FILES = $(patsubst %,$(BUILD)/lib/pkgconfig/%.pc,weft mpi mpi-c mpi-cxx ompi ompi-c ompi-cxx mpich weft-fort mpi-fort ompi-fort)
capi: $(PACKAGE_FILES)

$(PACKAGE_FILES): $(BUILD)/lib/pkgconfig/%.pc: capi/fortran/weft.pc.in
	@mkdir -p $(@D)
	@sed 's/@FORTRAN@/$(if $(filter %-fort,$*),-lmpi_fortran )/' $< >$@
