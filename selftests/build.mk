# SPDX-License-Identifier: GPL-2.0
# The tests, and the targets that run things in a VM.

# Which kernel the VM boots: one of selftests/vm/fetch.sh's, or KDIR's own.
KERNEL ?= $(if $(KDIR),$(abspath $(KDIR)),6.12)
MINUTES ?= 20
SEED ?= 1
FUZZ_SECONDS ?= 60
PLACES ?= host toolchains release packaging systemd 6.1 6.12 rt 7.3 arm64 debug

VM := selftests/vm
JOBS = $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(shell nproc))
# Each build for another machine or with a sanitizer has a directory of its own.
BUILD = $(MAKE) -s $(JOBS) QUIET=1
# One clang builds for every machine. It links with the libraries of GCC's cross compilers.
CLANG := clang-22
BUILD_I386 = $(BUILD) O=$(O)/i386 CC='$(CLANG) --target=i686-linux-gnu' LDFLAGS=-static
BUILD_ARM64 = $(BUILD) O=$(O)/arm64 CC='$(CLANG) --target=aarch64-linux-gnu' LDFLAGS=-static CROSS=1

# The harness comes with the kernel's source, which is fetched only when a test is built.
KSELFTEST = $(or $(KSOURCE),$(shell $(VM)/fetch.sh source))/tools/testing/selftests
ifneq ($(KDIR),)
KSOURCE ?= $(firstword $(wildcard $(KDIR)/source) $(KDIR))
endif

# QEMU's arm64 machine cannot suspend, and its programs are static and in C.
COLLECTIONS := device library system stress timing debug $(if $(CROSS),,power runtimes)
TEST_SOURCES := $(wildcard $(COLLECTIONS:%=selftests/%/*.c))
TEST_PROGRAMS := $(TEST_SOURCES:%.c=$(O)/%)
TEST_SCRIPTS := $(filter-out $(if $(CROSS),%/loops.sh %/cxx.sh), \
	$(wildcard $(patsubst %,selftests/%/*.sh,tool examples $(COLLECTIONS))))
MODEL_OBJECTS := $(call objects,selftests/model/*.c)

TEST_FLAGS = -Wno-sign-compare -Wno-missing-field-initializers \
	-Iselftests/include -Iselftests/model -isystem $(KSELFTEST) $(TEST_CFLAGS)
$(O)/obj/selftests/%.o: TW_CFLAGS += $(TEST_FLAGS) $(RIG_CFLAGS)
$(O)/obj/selftests/host/text.o: TW_CFLAGS += -Iuserspace/tool

$(O)/selftests/%: $(O)/obj/selftests/%.o $(MODEL_OBJECTS) $(STATIC_LIB)
	$(call say,LD) $(LINK) $^

PARSER_SOURCES := $(addprefix userspace/tool/,text.c date.c dumpfile.c timer_list.c)
# This test has its own build of the dispatcher, in which some calls lead to the test first.
HOOKED_CALLS := twheel_wait twheel_submit twheel_apply pthread_mutex_lock
HOOKABLE := $(call objects,$(addprefix userspace/lib/dispatcher/,callback.c start.c due.c))
HOOKED := $(HOOKABLE:$(O)/obj/%=$(O)/obj/hooked/%)

$(HOOKED): TW_CFLAGS += $(LIB_CFLAGS) $(foreach name,$(HOOKED_CALLS),-D$(name)=hooked_$(name))
$(O)/obj/hooked/%.o: %.c | compiler
	$(call say,CC) $(COMPILE)

$(O)/selftests/library/callback_races: $(O)/obj/selftests/library/callback_races.o $(HOOKED) \
		$(filter-out $(HOOKABLE),$(LIB_OBJECTS))
	$(call say,LD) $(LINK) $^

$(O)/selftests/runtimes/exceptions: $(O)/obj/selftests/runtimes/throw.o
$(O)/selftests/runtimes/exceptions: LINK = $(LINK_CXX)
# Only the program is instrumented, as when it uses an installed library.
$(O)/obj/selftests/runtimes/tsan.o: TW_CFLAGS += -fsanitize=thread
$(O)/selftests/runtimes/tsan: LINK += -fsanitize=thread

PARSER_OBJECTS := $(call objects,$(PARSER_SOURCES))

# These link the core itself to a backend of their own. With tiny chunks a few timers span many.
RIG_SOURCES := $(wildcard selftests/rig/*.c module/core/*.c)
RIG_TESTS := $(addprefix $(O)/selftests/host/,engine engine_tiny_chunks races)

$(O)/obj/selftests/rig/%.o $(O)/obj/selftests/host/engine.o $(O)/obj/selftests/host/races.o: \
	RIG_CFLAGS = $(LIB_CFLAGS) -Iselftests/rig
$(O)/obj/tiny/%.o: TW_CFLAGS += $(TEST_FLAGS) $(LIB_CFLAGS) -Iselftests/rig -DTW_CHUNK_ENTRIES=2u
$(O)/obj/tiny/%.o: %.c | compiler
	$(call say,CC) $(COMPILE)

$(O)/selftests/host/engine $(O)/selftests/host/races: $(call objects,$(RIG_SOURCES))
$(O)/selftests/host/engine_tiny_chunks: $(patsubst %.c,$(O)/obj/tiny/%.o,selftests/host/engine.c \
		$(RIG_SOURCES)) $(MODEL_OBJECTS) $(STATIC_LIB)
	$(call say,LD) $(LINK) $^

$(O)/selftests/host/text: $(PARSER_OBJECTS)

.PHONY: guest guest-32 guest-arm64 programs-32 host-tests host-programs tsan-programs
.PHONY: demo test test-all soak shell fuzz lint bench

# The VM's files: programs in /usr/bin, and an installed kselftest tree in /kselftest.
GUEST := $(O)/guest

guest: $(TOOL) $(if $(CROSS),$(PLAIN_EXAMPLES),$(EXAMPLES)) $(TEST_PROGRAMS)
	rm -rf $(GUEST)
	install -D -t $(GUEST)/usr/bin $(filter-out $(TEST_PROGRAMS),$^)
	for test in $(TEST_PROGRAMS) $(TEST_SCRIPTS); do \
		install -D $$test $(GUEST)/kselftest/$${test#*selftests/}; done
	cp -r $(addprefix $(KSELFTEST)/,run_kselftest.sh kselftest) selftests/include/*.sh \
		$(GUEST)/kselftest

PROGRAMS_32 := device/abi device/ioctls device/reading device/cells library/api stress/ledger

programs-32: $(PROGRAMS_32:%=$(O)/selftests/%)

guest-32: guest
	+$(BUILD_I386) programs-32
	install -D -t $(GUEST)/kselftest/compat32 $(PROGRAMS_32:%=$(O)/i386/selftests/%)

guest-arm64:
	+$(BUILD_ARM64) guest

LIBRARY_TESTS := $(filter $(O)/selftests/library/%,$(TEST_PROGRAMS))

host-programs: $(LIBRARY_TESTS) $(RIG_TESTS) $(O)/selftests/host/text
tsan-programs: $(LIBRARY_TESTS)

host-tests: $(STATIC_LIB) $(SHARED_LIB) $(TOOL)
	+$(BUILD) O=$(O)/asan TEST_CFLAGS=-DEMBEDDED_ONLY CFLAGS='-O1 -g' host-programs \
		SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all'
	+$(BUILD) O=$(O)/tsan TEST_CFLAGS=-DEMBEDDED_ONLY CFLAGS='-O1 -g' tsan-programs \
		SANITIZE=-fsanitize=thread

# What the VM needs for KERNEL.
NEED = $(VM)/need.sh vm $(filter debug,$(KERNEL)) $(if $(filter arm64,$(KERNEL)),all)
GUEST_TARGET = $(if $(filter arm64,$(KERNEL)),guest-arm64,guest-32)
GUEST_FILES = $(O)/$(if $(filter arm64,$(KERNEL)),arm64/)guest

demo: ## see real timers on the real module, in a VM
	@$(NEED)
	@$(BUILD) $(O)/examples/demo
	@install -D -t $(O)/demo/usr/bin $(O)/examples/demo
	@echo 'Booting a VM to load the module in. Nothing is loaded on this machine.'
	@$(VM)/boot.sh $(KERNEL) $(O)/demo 'su user -c demo'

test: ## all tests, on one kernel; KERNEL=debug picks it, T=device:reading picks a test
	@$(NEED) test
	@echo 'Building the tests.'
	@$(BUILD) $(GUEST_TARGET) $(if $(T),,host-tests)
	@selftests/run.sh $(O) $(if $(T),-t '$(T)',host) $(KERNEL)

test-all: ## all tests on every supported kernel; toolchains, release 1.0.0 and packaging
	@$(VM)/need.sh vm test all deb
	@$(BUILD) guest-32 guest-arm64 host-tests
	@selftests/run.sh $(O) $(PLACES)

soak: KERNEL = debug
soak: ## the stress tests for MINUTES=20 from SEED=1, on the debug kernel
	@$(NEED) test
	@$(BUILD) $(GUEST_TARGET)
	@TWHEEL_SECONDS=$$(($(MINUTES) * 10)) TWHEEL_SEED=$(SEED) selftests/run.sh $(O) -t stress $(KERNEL)

shell: ## a shell in the VM, with the module loaded
	@$(NEED) test
	@$(BUILD) $(GUEST_TARGET)
	@$(VM)/boot.sh -i $(KERNEL) $(GUEST_FILES) \
		'echo "Try twheel --help, or the tests in /kselftest. Leave with exit."; sh'

fuzz: ## fuzz the tool's parsers with libFuzzer, for FUZZ_SECONDS=60
	@$(VM)/need.sh fuzz
	@mkdir -p $(O)/fuzz/corpus
	$(CLANG) -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all $(TW_CFLAGS) \
		-Iuserspace/tool -o $(O)/fuzz/parsers selftests/fuzz/parsers.c \
		$(PARSER_SOURCES)
	setarch -R $(O)/fuzz/parsers -max_total_time=$(FUZZ_SECONDS) -max_len=512 \
		-artifact_prefix=$(O)/fuzz/ $(O)/fuzz/corpus selftests/fuzz/seeds

lint: ## checkpatch, shellcheck, sparse, and every warning as an error
	@$(VM)/need.sh vm test bench lint
	@selftests/lint.sh
	@$(BUILD) O=$(O)/lint WERROR=1 guest $(O)/lint/bin/twheel-bench \
		$(addprefix $(O)/lint/selftests/host/,engine races text)
	@echo 'Lint is clean.'

bench: ## measure against other timer facilities; FILTER=reset picks, FULL=1 adds ten million
	@$(NEED) bench
	@$(BUILD) $(BENCH) $(TOOL)
	@userspace/bench/run.sh $(O) $(KERNEL) $(if $(FULL),--full) '$(FILTER)'
