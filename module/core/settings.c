// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "settings.h"

static const struct twheel_settings tw_defaults = {
	.tick_ns = 1000000,
	.direct_keys = 1 << 22,
	.slots = { 256, 64, 64, 64, 64 },
};

static bool tw_slots_valid(const struct twheel_settings *settings)
{
	bool ended = false;

	for (size_t i = 0; i < ARRAY_SIZE(settings->slots); i++) {
		u16 radix = settings->slots[i];

		if (!radix)
			ended = true;
		else if (ended || radix < TWHEEL_SLOTS_MIN || radix > TWHEEL_SLOTS_MAX)
			return false;
	}
	return true;
}

/* Check the settings, and replace zeros by the defaults. */
int tw_settings_complete(struct twheel_settings *settings)
{
	s64 last_start = settings->clock == TWHEEL_CLOCK_MANUAL ? TWHEEL_TIME_MAX : 0;

	if (!settings->tick_ns)
		settings->tick_ns = tw_defaults.tick_ns;
	if (!settings->direct_keys)
		settings->direct_keys = tw_defaults.direct_keys;

	if (settings->tick_ns < TWHEEL_TICK_MIN || settings->tick_ns > TWHEEL_TICK_MAX ||
	    settings->start_ns < 0 || settings->start_ns > last_start ||
	    settings->clock > TWHEEL_CLOCK_REALTIME || settings->flags & ~TWHEEL_NO_CELLS ||
	    settings->direct_keys > TWHEEL_DIRECT_KEYS_MAX || !tw_slots_valid(settings) ||
	    memcmp(settings->reserved, tw_defaults.reserved, sizeof(settings->reserved)))
		return -EINVAL;

	if (!settings->slots[0])
		memcpy(settings->slots, tw_defaults.slots, sizeof(settings->slots));
	return 0;
}
