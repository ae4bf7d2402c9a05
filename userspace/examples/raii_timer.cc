// SPDX-License-Identifier: MIT
/* A C++ timer that its destructor cancels, and a loop that survives a callback's exception. */

#include <chrono>
#include <functional>
#include <memory>
#include <print>
#include <stdexcept>

#include "example.h"

using namespace std::chrono_literals;

struct CloseDispatcher {
	static void operator()(twheel_dispatcher *dispatcher)
	{
		twheel_dispatcher_close(dispatcher);
	}
};

using Dispatcher = std::unique_ptr<twheel_dispatcher, CloseDispatcher>;

class Timer {
public:
	Timer(const Dispatcher &dispatcher, std::move_only_function<void()> action)
		: action(std::move(action))
	{
		TRY(twheel_timer_new(&timer, dispatcher.get(), run, this));
	}

	/* This waits for a callback on another thread, so the action never outlives us. */
	~Timer()
	{
		twheel_timer_free(timer);
	}

	/* The library holds our address. */
	Timer(const Timer &) = delete;
	Timer &operator=(const Timer &) = delete;

	void start(std::chrono::nanoseconds delay)
	{
		TRY(twheel_timer_start(timer, delay.count(), 0));
	}

private:
	static void run(twheel_timer *, void *self, uint64_t)
	{
		static_cast<Timer *>(self)->action();
	}

	std::move_only_function<void()> action;
	twheel_timer *timer;
};

int main(int argc, char **argv)
{
	/* Declared before the timers, so that it is closed after they are freed. */
	Dispatcher dispatcher;
	twheel_options options = {};
	bool done = false;

	options.backend = chosen_backend(argv);
	must_open(twheel_dispatcher_open(std::out_ptr(dispatcher), &options));

	Timer failing(dispatcher, [] { throw std::runtime_error("request timed out"); });
	Timer last(dispatcher, [&] { done = true; });

	failing.start(20ms);
	{
		Timer abandoned(dispatcher, [] { std::println("this timer is out of scope"); });

		abandoned.start(10ms);
	}
	last.start(30ms);

	while (!done) {
		try {
			TRY(twheel_dispatch(dispatcher.get(), TWHEEL_FOREVER));
		} catch (const std::exception &error) {
			std::println("caught: {}", error.what());
		}
	}
	std::println("done");
	return 0;
}
