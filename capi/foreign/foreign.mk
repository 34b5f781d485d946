# The fronts for MPICH's and Open MPI's ABIs. Each is lib/libweft-ABI.so. The names that
# programs ask for are empty libraries in lib/weft/ABI that need it; `weft run` preloads those.

FOREIGN_FLAGS = $(CFLAGS) -std=gnu11 -Wall -Wextra -fPIC -fexceptions -fno-stack-protector
FOREIGN_LINK = -shared -Wl,-soname,$(@F),-z,nodelete,--disable-new-dtags $(LDFLAGS)
FOREIGN_HEADERS = $(wildcard capi/front/*.h capi/foreign/*.h capi/foreign/*/*.h) capi/include/mpi.h
FRONT_OBJECTS = $(patsubst capi/front/%.c,$(BUILD)/obj/front/%.o,$(filter-out %/mpi_abi_generated.c,$(wildcard capi/front/*.c)))

$(BUILD)/obj/front/%.o: capi/front/%.c $(wildcard capi/front/*.h) capi/include/mpi.h
	@mkdir -p $(@D)
	$(CC) $(FOREIGN_FLAGS) -fvisibility=hidden -Icapi/include -c -o $@ $<

# Calls that go through cgo anyway gain nothing from more effort.
$(BUILD)/obj/%/cold_generated.o: EFFORT = -Og -g0
$(BUILD)/obj/%/hot_generated.o: EFFORT = -g1

define FOREIGN_FRONT
$(BUILD)/obj/$(1)/%.o: capi/foreign/%.c $(FOREIGN_HEADERS)
	@mkdir -p $$(@D)
	$(CC) $(FOREIGN_FLAGS) $$(EFFORT) -fvisibility=hidden -Icapi/include -Icapi/foreign/$(1) -c -o $$@ $$<

$(BUILD)/lib/libweft-$(1).so: capi/foreign/legacy.c $(FRONT_OBJECTS) $(patsubst %,$(BUILD)/obj/$(1)/%.o,cold_generated hot_generated translate dialect)
	@mkdir -p $$(@D)
	$(CC) $(FOREIGN_FLAGS) -Icapi/foreign/$(1) $$(FOREIGN_LINK) -Wl,-z,defs,-Bsymbolic-functions -o $$@ $$^ -pthread -ldl

$(BUILD)/lib/weft/$(1)/lib%:
	@mkdir -p $$(@D)
	$(CC) -nostdlib $$(FOREIGN_LINK) -Wl,-rpath,'$$$$ORIGIN/../..',--no-as-needed -o $$@ $$^

$(BUILD)/lib/weft/$(1)/first.so: capi/foreign/first.c $(BUILD)/lib/libweft-$(1).so
	@mkdir -p $$(@D)
	$(CC) $(FOREIGN_FLAGS) $$(FOREIGN_LINK) -Wl,-rpath,'$$$$ORIGIN/../..' -o $$@ $$^

$(addprefix $(BUILD)/lib/weft/$(1)/,$(2)): $(BUILD)/lib/libweft-$(1).so
capi: $(addprefix $(BUILD)/lib/weft/$(1)/,$(2) first.so)
endef

$(eval $(call FOREIGN_FRONT,mpich,libmpi.so.12 libmpich.so.12))
$(eval $(call FOREIGN_FRONT,openmpi,libmpi.so.40))

capi: $(BUILD)/lib/weft/watch.so $(BUILD)/include/mpi-ext.h

$(BUILD)/lib/weft/watch.so: capi/foreign/watch.c
	@mkdir -p $(@D)
	$(CC) $(FOREIGN_FLAGS) -shared $(LDFLAGS) -o $@ $<

$(BUILD)/include/mpi-ext.h: capi/include/mpi-ext.h
	@mkdir -p $(@D)
	cp $< $@
