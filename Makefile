# SPDX-License-Identifier: MIT
# "make help" lists the targets: those with a ## comment, here and in the files included.

VERSION := $(shell sed -n 's/.*define TWHEEL_VERSION\s*"\(.*\)"/\1/p' uapi/linux/twheel.h)

O ?= build
KVER ?= $(shell uname -r)
MODULE_KDIR = $(or $(KDIR),/lib/modules/$(KVER)/build)

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all module help clean

# V=1 shows whole commands.
say = $(if $(V),,@$(if $(QUIET),,printf '  %-6s %s\n' $(1) $@;)) mkdir -p $(@D);

all: userspace ## the module for the running kernel (or KDIR=...), and userspace
ifneq ($(KDIR)$(wildcard $(MODULE_KDIR)/Makefile),)
	@$(MAKE) module
	@echo 'Load the module with: sudo insmod twheel.ko'
else
	@echo 'Built userspace in $(O)/, but SKIPPED twheel.ko: there are no kernel headers in'
	@echo '$(MODULE_KDIR). Install them (Debian: linux-headers-$(KVER)) or'
	@echo 'pass KDIR=path/to/kernel. "make demo" needs neither: it runs the module in a VM.'
endif

module: ## twheel.ko alone
	@test -f '$(MODULE_KDIR)/Makefile' || { echo 'No kernel headers in $(MODULE_KDIR):' \
		'install them, or pass KDIR=path/to/kernel.' >&2; exit 1; }
	MAKE='$(MAKE)' packaging/kbuild.sh '$(MODULE_KDIR)' "$$(pwd -P)" O= modules

include userspace/build.mk
include selftests/build.mk
include packaging/build.mk

clean: ## remove what was built, but not the cached kernels
	rm -rf $(O) twheel.ko twheel.o twheel.mod* Module.symvers modules.order .*.cmd .*.o
	find module \( -name '*.o' -o -name '.*.cmd' -o -name '.*.d' \) -delete

help: ## this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 19

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
