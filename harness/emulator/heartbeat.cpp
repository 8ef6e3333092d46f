#include "harness/emulator/heartbeat.h"

std::atomic<std::uint64_t>* lockstep_heartbeat = nullptr;
