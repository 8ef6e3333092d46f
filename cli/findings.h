// How a failure is shown.
#pragma once

#include <string>
#include <vector>

#include "cli/options.h"
#include "properties/fuzz/diagnosis.h"

namespace lockstep::cli {

/// What went wrong, in as many lines as the tested code had to say.
std::string detail_of(const Finding& finding);

/// One labelled item of a finding. Further lines of `text` are indented under it.
void print_item(std::string_view label, std::string_view text);

/// The case in brief, then the algorithm, what went wrong, and what that takes.
void print_finding(const std::string& heading, const properties::Diagnosis& diagnosis);

/// The command that runs `files` again in the same way, whatever the environment. `extra` is more of its
/// words.
std::string replay_command(const CommonOptions& common, const Worker& worker,
                           const std::vector<std::string>& files, const properties::Diagnosis& diagnosis,
                           const std::string& extra = {});

}  // namespace lockstep::cli
