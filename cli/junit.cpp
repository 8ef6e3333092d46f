#include "cli/junit.h"

#include <fmt/format.h>
#include <tinyxml2.h>

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "cli/common.h"
#include "harness/support/files.h"

namespace lockstep::cli {
namespace {

/// Even escaped, XML cannot hold control characters, U+FFFE, U+FFFF or bytes that are not UTF-8.
std::string xml_text(const std::string& text) {
  std::string valid = printable_lines(text);
  for (const char* banned : {"\uFFFE", "\uFFFF"}) {
    for (std::size_t at = 0; (at = valid.find(banned, at)) != std::string::npos;)
      valid.replace(at, 3, "\uFFFD");
  }
  return valid;
}

}  // namespace

void JunitReport::add(const std::string& op, const std::string& name, Outcome outcome,
                      const std::string& message) {
  if (!path_.empty()) entries_.push_back({op, xml_text(name), outcome, xml_text(message)});
}

void JunitReport::abandon(const std::string& cause) {
  // Not every input may be known by now, so nothing but an earlier report is replaced.
  if (std::string start; std::ifstream(path_) >> start && start != "<?xml") return;
  add("lockstep", "the run", Outcome::Error, cause);
  try {
    write();
  } catch (const std::exception& error) {
    fmt::print(stderr, "lockstep: {}\n", error.what());
  }
}

void JunitReport::write() const {
  if (path_.empty()) return;
  const auto count = [&](Outcome outcome) {
    return static_cast<std::int64_t>(std::ranges::count(entries_, outcome, &Entry::outcome));
  };
  tinyxml2::XMLPrinter xml;
  xml.PushHeader(false, true);
  xml.OpenElement("testsuite");
  xml.PushAttribute("name", suite_.c_str());
  xml.PushAttribute("tests", static_cast<std::int64_t>(entries_.size()));
  xml.PushAttribute("failures", count(Outcome::Failed));
  xml.PushAttribute("errors", count(Outcome::Error));
  xml.PushAttribute("skipped", count(Outcome::Skipped));
  for (const Entry& entry : entries_) {
    xml.OpenElement("testcase");
    xml.PushAttribute("classname", entry.op.c_str());
    xml.PushAttribute("name", entry.name.c_str());
    if (entry.outcome != Outcome::Passed) {
      xml.OpenElement(entry.outcome == Outcome::Failed  ? "failure"
                      : entry.outcome == Outcome::Error ? "error"
                                                        : "skipped");
      // An attribute loses its line breaks.
      xml.PushAttribute("message", entry.message.substr(0, entry.message.find('\n')).c_str());
      xml.PushText(entry.message.c_str());
      xml.CloseElement();
    }
    xml.CloseElement();
  }
  xml.CloseElement();
  write_whole_file(path_, xml.CStr());
}

}  // namespace lockstep::cli
