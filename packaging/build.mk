# SPDX-License-Identifier: MIT
# Installing, and Debian packages.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# udev and systemd look under both /usr and /usr/local.
CONFDIR ?= $(PREFIX)/lib

# The kernel that the module is built for, which need not be the running one.
RELEASE = $(or $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' \
	$(MODULE_KDIR)/include/generated/utsrelease.h 2>/dev/null),$(KVER))
MODULE_PATH = /lib/modules/$(RELEASE)/updates/twheel.ko
DKMS_PATH := /usr/src/twheel-$(VERSION)
MODULE_SOURCES := Kbuild uapi/linux/twheel.h $(wildcard module/*.[ch] module/core/*.[ch])
UNITS := twheel@.service twheel-dump@.service twheel-dump@.timer
CALLS = $(shell sed -n 's/^\t\(twheel_.*\);/\1/p' userspace/lib/libtwheel.map)

FILL_IN = sed -e 's|@VERSION@|$(VERSION)|g' -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|'
PUT := install -D -m 644
# Only when installing into the running system, with the right to tell it.
live = $(if $(DESTDIR),,if [ "$$(id -u)" = 0 ]; then $(1); fi)

$(O)/man/twheel.1: packaging/twheel.1.in uapi/linux/twheel.h
	$(call say,MAN) $(FILL_IN) $< >$@

$(O)/man/twheel.4: uapi/linux/twheel.h packaging/man.awk packaging/man4.awk
	$(call say,MAN) awk -v version=$(VERSION) -f packaging/man.awk -f packaging/man4.awk $< >$@

# Also writes a page for each call.
$(O)/man/libtwheel.3: userspace/include/twheel.h packaging/man.awk packaging/man3.awk
	$(call say,MAN) awk -v version=$(VERSION) -v dir=$(@D) -f packaging/man.awk \
		-f packaging/man3.awk $< >$@

.PHONY: man install install-userspace install-system install-dkms uninstall deb

man: $(addprefix $(O)/man/,twheel.1 twheel.4 libtwheel.3) ## the manual pages

install: module install-userspace install-system ## everything, under DESTDIR and PREFIX
	$(PUT) twheel.ko "$(DESTDIR)$(MODULE_PATH)"
	$(call live,depmod $(RELEASE))

install-userspace: $(STATIC_LIB) $(SHARED_LIB) $(TOOL) man ## headers, library, tool and manual
	$(PUT) userspace/include/twheel.h "$(DESTDIR)$(PREFIX)/include/twheel.h"
	$(PUT) uapi/linux/twheel.h "$(DESTDIR)$(PREFIX)/include/linux/twheel.h"
	$(PUT) -t "$(DESTDIR)$(LIBDIR)" $(STATIC_LIB) $(SHARED_LIB)
	cp -P $(O)/lib/$(SONAME) $(O)/lib/libtwheel.so "$(DESTDIR)$(LIBDIR)"
	$(FILL_IN) userspace/lib/twheel.pc.in | $(PUT) /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/twheel.pc"
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(TOOL)
	$(PUT) packaging/twheel.bash "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/twheel"
	for n in 1 3 4; do $(PUT) -t "$(DESTDIR)$(PREFIX)/share/man/man$$n" $(O)/man/*.$$n; done
	$(call live,ldconfig)

install-system:
	$(PUT) packaging/modules-load.conf "$(DESTDIR)$(CONFDIR)/modules-load.d/twheel.conf"
	$(PUT) -t "$(DESTDIR)$(CONFDIR)/udev/rules.d" packaging/60-twheel.rules
	for unit in $(UNITS); do $(FILL_IN) packaging/systemd/$$unit | \
		$(PUT) /dev/stdin "$(DESTDIR)$(CONFDIR)/systemd/system/$$unit" || exit; done

install-dkms: install-system ## the module through DKMS, which rebuilds it for each new kernel
	for file in $(MODULE_SOURCES); do $(PUT) $$file "$(DESTDIR)$(DKMS_PATH)/$$file"; done
	$(FILL_IN) packaging/dkms.conf.in | $(PUT) /dev/stdin "$(DESTDIR)$(DKMS_PATH)/dkms.conf"
	$(call live,dkms install twheel/$(VERSION) -k $(KVER))

INSTALLED = $(MODULE_PATH) $(addprefix $(CONFDIR)/,modules-load.d/twheel.conf udev/rules.d/60-twheel.rules) \
	$(addprefix $(CONFDIR)/systemd/system/,$(UNITS)) \
	$(addprefix $(LIBDIR)/,$(notdir $(STATIC_LIB) $(SHARED_LIB)) $(SONAME) libtwheel.so pkgconfig/twheel.pc) \
	$(addprefix $(PREFIX)/,bin/twheel include/twheel.h include/linux/twheel.h \
		share/bash-completion/completions/twheel share/man/man1/twheel.1 share/man/man4/twheel.4 \
		$(patsubst %,share/man/man3/%.3,libtwheel $(CALLS)))

uninstall: ## remove what any of those installed
	$(call live,[ ! -d $(DKMS_PATH) ] || dkms remove twheel/$(VERSION) --all)
	rm -rf "$(DESTDIR)$(DKMS_PATH)"
	@rm -fv $(INSTALLED:%="$(DESTDIR)%")
	$(call live,ldconfig; [ ! -d /lib/modules/$(RELEASE) ] || depmod $(RELEASE))

DEB_TREE := $(O)/deb/twheel-$(VERSION)

deb: ## Debian packages, in build/
	@$(VM)/need.sh deb
	rm -rf $(O)/deb
	mkdir -p $(DEB_TREE)
	cp -r --parents $(MODULE_SOURCES) Makefile *.md docs packaging selftests userspace $(DEB_TREE)
	cp -r packaging/debian $(DEB_TREE)
	$(FILL_IN) -e "s/@DATE@/$$(date -R)/" -i $(DEB_TREE)/debian/changelog
	cd $(DEB_TREE) && env -u MAKEFLAGS -u MAKELEVEL -u O dpkg-buildpackage -b -us -uc
	mv $(O)/deb/*.deb $(O)
