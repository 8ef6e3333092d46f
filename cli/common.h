// What the commands share: starting the worker.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "cli/options.h"

namespace lockstep::cli {

/// Also checks --op and --algorithm against what the implementations have.
std::unique_ptr<Worker> start_worker(const CommonOptions& common);

/// Starts spare ones, and may be called from several threads at once.
std::function<std::unique_ptr<Worker>()> worker_starter(const CommonOptions& common);

/// The first implementation's, as --declare amends it.
std::string declaration_of(const CommonOptions& common, const Worker& worker, const std::string& op);

void print_backend(const Worker& worker);

/// As printable(), but whole and with its line breaks.
std::string printable_lines(std::string_view text);

// Both are absolute, if they can be found at all.
std::filesystem::path this_program();
std::string python_program(const CommonOptions& common);

}  // namespace lockstep::cli
