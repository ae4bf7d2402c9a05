# SPDX-License-Identifier: MIT
# The library, the tool, the examples and the benchmark.

CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

# WERROR=1 is for CI: a newer compiler's warning should not stop a user's build.
TW_FLAGS := -pthread -Wall -Wextra -Wno-unused-parameter $(if $(WERROR),-Werror) \
	-D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 -Iuapi -Iuserspace/include $(SANITIZE)
TW_CFLAGS := -std=gnu23 $(TW_FLAGS)
COMPILE = $(CC) $(TW_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<
LINK = $(CC) -pthread $(SANITIZE) $(CFLAGS) $(LDFLAGS) -o $@
LINK_CXX = $(CXX) -pthread $(SANITIZE) $(CXXFLAGS) $(LDFLAGS) -o $@

objects = $(patsubst %.c,$(O)/obj/%.o,$(wildcard $(1)))

# This does not bind the module, which is built with the compiler that built its kernel.
.PHONY: compiler
compiler:
	@printf '#if __GNUC__ < 16 && __clang_major__ < 22\n#error\n#endif\n' | $(CC) -E - >/dev/null 2>&1 || \
		{ echo 'twheel: userspace needs GCC 16 or clang 22, or later: try "CC=clang-22 make"' >&2; exit 1; }

$(O)/obj/%.o: %.c | compiler
	$(call say,CC) $(COMPILE)

$(O)/obj/%.o: %.cc
	$(call say,CXX) $(CXX) -std=c++23 $(TW_FLAGS) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -c -o $@ $<

SONAME := libtwheel.so.$(firstword $(subst ., ,$(VERSION)))
STATIC_LIB := $(O)/lib/libtwheel.a
SHARED_LIB := $(O)/lib/libtwheel.so.$(VERSION)
CORE_OBJECTS := $(call objects,module/core/*.c)
LIB_OBJECTS := $(CORE_OBJECTS) $(call objects,userspace/lib/*.c userspace/lib/*/*.c)
CORE_CFLAGS := -Imodule -Iuserspace/lib

# The core is written for the kernel's rules on aliasing and on signed overflow.
# On i386, GNU ld cannot link the thread-local accesses that clang makes under -fno-plt.
LIB_CFLAGS := $(CORE_CFLAGS) -fPIC -fno-semantic-interposition -fno-strict-aliasing \
	$(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),-mcx16 -fno-plt)
$(LIB_OBJECTS): TW_CFLAGS += $(LIB_CFLAGS)

# A callback's exception passes through these files. Debian's musl-gcc, which has no C++, cannot
# link the unwinder.
HAS_UNWINDER = $(shell echo 'void _Unwind_Resume(void); int main(void) { _Unwind_Resume(); }' | \
	$(CC) $(LDFLAGS) -x c -o /dev/null - 2>/dev/null && echo yes)
UNWOUND := $(call objects,userspace/lib/dispatcher/cleanup.c userspace/lib/dispatcher/dispatch.c)
$(UNWOUND): TW_CFLAGS += $(if $(HAS_UNWINDER),-fexceptions)

# With -flto, gcc's partial link would give bytecode, in which objcopy can hide nothing and
# which strip removes. clang gives machine code, and does not know the option.
MACHINE_CODE = $(shell $(CC) -flinker-output=nolto-rel -E -x c /dev/null >/dev/null 2>&1 && \
	echo -flinker-output=nolto-rel)
# The compiler's own helpers stay global, since the linker keeps one copy for all objects.
GLOBAL_NAMES := 'twheel_*' 'DW.ref.*' '__x86*'

# One object, so that the internal names can be hidden from static links too.
$(O)/obj/libtwheel.o: $(LIB_OBJECTS)
	$(call say,LD) $(CC) $(CFLAGS) $(MACHINE_CODE) -r -nostdlib -o $@ $^ && \
		$(OBJCOPY) --wildcard $(addprefix -G ,$(GLOBAL_NAMES)) $@

$(STATIC_LIB): $(O)/obj/libtwheel.o
	$(call say,AR) $(AR) rcs $@ $<

$(SHARED_LIB): $(LIB_OBJECTS) userspace/lib/libtwheel.map
	$(call say,LD) $(LINK) -shared -Wl,-soname,$(SONAME) -Wl,-Bsymbolic-functions \
		-Wl,--version-script=userspace/lib/libtwheel.map $(LIB_OBJECTS)
	@ln -sf $(@F) $(@D)/$(SONAME) && ln -sf $(SONAME) $(@D)/libtwheel.so

TOOL := $(O)/bin/twheel

$(TOOL): $(call objects,userspace/tool/*.c) $(STATIC_LIB)
	$(call say,LD) $(LINK) $^

CXX_EXAMPLE := $(O)/examples/raii_timer
EXAMPLES := $(patsubst userspace/%.c,$(O)/%,$(wildcard userspace/examples/*.c)) $(CXX_EXAMPLE)
LOOP_EXAMPLES := $(O)/examples/libuv_loop $(O)/examples/io_uring_read
PLAIN_EXAMPLES := $(filter-out $(LOOP_EXAMPLES) $(CXX_EXAMPLE),$(EXAMPLES))

$(CXX_EXAMPLE): LINK = $(LINK_CXX)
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
examples: $(EXAMPLES) ## all the examples; three need libuv, liburing or C++
