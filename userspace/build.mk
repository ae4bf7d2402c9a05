# SPDX-License-Identifier: MIT
# The library, the tool, the examples and the benchmark.

CFLAGS ?= -O2 -g
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

# WERROR=1 is for CI: a newer compiler's warning should not stop a user's build.
TW_CFLAGS := -std=gnu11 -pthread -Wall -Wextra -Wno-unused-parameter $(if $(WERROR),-Werror) \
	-D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 -Iuapi -Iuserspace/include $(SANITIZE)
LINK = $(CC) -pthread $(SANITIZE) $(CFLAGS) $(LDFLAGS) -o $@

objects = $(patsubst %.c,$(O)/obj/%.o,$(wildcard $(1)))

$(O)/obj/%.o: %.c
	$(call say,CC) $(CC) $(TW_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

SONAME := libtwheel.so.$(firstword $(subst ., ,$(VERSION)))
STATIC_LIB := $(O)/lib/libtwheel.a
SHARED_LIB := $(O)/lib/libtwheel.so.$(VERSION)
CORE_OBJECTS := $(call objects,module/core/*.c)
LIB_OBJECTS := $(CORE_OBJECTS) $(call objects,userspace/lib/*.c userspace/lib/*/*.c)
CORE_CFLAGS := -Imodule -Iuserspace/lib

# The core is written for the kernel's rules on aliasing and on signed overflow.
$(LIB_OBJECTS): TW_CFLAGS += $(CORE_CFLAGS) -fPIC -fno-semantic-interposition -fno-plt \
	-fno-strict-aliasing $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),-mcx16)

# One object, so that the internal names can be hidden from static links too.
$(O)/obj/libtwheel.o: $(LIB_OBJECTS)
	$(call say,LD) $(CC) -r -nostdlib -o $@ $^ && $(OBJCOPY) --wildcard -L 'tw_*' $@

$(STATIC_LIB): $(O)/obj/libtwheel.o
	$(call say,AR) $(AR) rcs $@ $<

$(SHARED_LIB): $(LIB_OBJECTS) userspace/lib/libtwheel.map
	$(call say,LD) $(LINK) -shared -Wl,-soname,$(SONAME) -Wl,-Bsymbolic-functions \
		-Wl,--version-script=userspace/lib/libtwheel.map $(LIB_OBJECTS)
	@ln -sf $(@F) $(@D)/$(SONAME) && ln -sf $(SONAME) $(@D)/libtwheel.so

TOOL := $(O)/bin/twheel

$(TOOL): $(call objects,userspace/tool/*.c) $(STATIC_LIB)
	$(call say,LD) $(LINK) $^

EXAMPLES := $(patsubst userspace/%.c,$(O)/%,$(wildcard userspace/examples/*.c))
LOOP_EXAMPLES := $(O)/examples/libuv_loop $(O)/examples/io_uring_read
PLAIN_EXAMPLES := $(filter-out $(LOOP_EXAMPLES),$(EXAMPLES))

$(O)/examples/libuv_loop: LDLIBS = -luv
$(O)/examples/io_uring_read: LDLIBS = -luring
$(O)/examples/%: $(O)/obj/userspace/examples/%.o $(STATIC_LIB)
	$(call say,LD) $(LINK) $^ $(LDLIBS)

# Linked to the shared library, as users and the peers are.
BENCH := $(O)/bin/twheel-bench

$(BENCH): $(call objects,userspace/bench/*.c) $(SHARED_LIB)
	$(call say,LD) $(LINK) $(filter %.o,$^) -L$(O)/lib -Wl,-rpath,'$$ORIGIN/../lib' -ltwheel \
		-luring -luv -levent_core -lev -lm

.PHONY: userspace examples

userspace: $(STATIC_LIB) $(SHARED_LIB) $(TOOL) $(PLAIN_EXAMPLES) ## the library, the tool and most examples
examples: $(EXAMPLES) ## all the examples; two need libuv and liburing
