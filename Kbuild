# SPDX-License-Identifier: GPL-2.0

ifneq ($(filter 2.% 3.% 4.% 5.% 6.0,$(VERSION).$(PATCHLEVEL)),)
$(error twheel needs Linux 6.1 or later, and these headers are for $(VERSION).$(PATCHLEVEL))
endif

obj-m := twheel.o

twheel-y := $(addprefix module/, account.o alarm.o file.o host.o ioctl.o lifecycle.o main.o mmap.o \
				 named.o read.o share.o tick.o trace.o)
twheel-y += $(addprefix module/core/, chunk.o drain.o driver.o engine.o events.o expire.o index.o \
				      inspect.o log.o ops.o reclaim.o settings.o store.o sweep.o \
				      table.o wheel.o)

# Distributions backport, so module/compat.h is told what the headers have, not their version.
twheel-has = $(shell grep -qs '$(3)' $(srctree)/include/linux/$(2) && echo -DTW_HAVE_$(1))

ccflags-y := -I$(src)/uapi -I$(src)/module
ccflags-y += $(call twheel-has,HRTIMER_SETUP,hrtimer.h,void hrtimer_setup)
ccflags-y += $(call twheel-has,VM_FLAGS_SET,mm.h,void vm_flags_set)
ccflags-y += $(call twheel-has,CONST_DEVNODE,device.h,devnode..const)
