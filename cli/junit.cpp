#include "cli/junit.h"

#include <tinyxml2.h>

#include <algorithm>

#include "harness/support/text.h"

namespace lockstep::cli {

JunitReport::JunitReport(const std::string& path, std::string suite) : suite_(std::move(suite)) {
  if (!path.empty()) file_.emplace(path);
}

void JunitReport::add(const std::string& op, const std::string& name, Outcome outcome,
                      const std::string& message) {
  // XML cannot hold control characters, even escaped.
  if (file_)
    entries_.push_back({op, harness::printable(name, 400), outcome, harness::printable(message, 4000)});
}

void JunitReport::write() {
  if (!file_) return;
  const auto count = [&](Outcome outcome) {
    return static_cast<std::int64_t>(std::ranges::count(entries_, outcome, &Entry::outcome));
  };
  tinyxml2::XMLPrinter xml;
  xml.PushHeader(false, true);
  xml.OpenElement("testsuite");
  xml.PushAttribute("name", suite_.c_str());
  xml.PushAttribute("tests", static_cast<std::int64_t>(entries_.size()));
  xml.PushAttribute("failures", count(Outcome::Failed));
  xml.PushAttribute("skipped", count(Outcome::Skipped));
  for (const Entry& entry : entries_) {
    xml.OpenElement("testcase");
    xml.PushAttribute("classname", entry.op.c_str());
    xml.PushAttribute("name", entry.name.c_str());
    if (entry.outcome != Outcome::Passed) {
      xml.OpenElement(entry.outcome == Outcome::Failed ? "failure" : "skipped");
      xml.PushAttribute("message", entry.message.c_str());
      xml.CloseElement();
    }
    xml.CloseElement();
  }
  xml.CloseElement();
  file_->append(xml.CStr());
  file_->commit();
}

}  // namespace lockstep::cli
