#include "properties/fuzz/failure_file.h"

#include "harness/model/case_file.h"
#include "harness/support/files.h"

namespace lockstep::properties {

using namespace harness;

FailureFile::FailureFile(std::filesystem::path path, const Diagnosis& diagnosis)
    : path_(std::move(path)), line_(diagnosis.earlier.size() + (diagnosis.first_call ? 2 : 1)) {
  for (const Case& earlier : diagnosis.earlier) add(earlier, true);
  if (diagnosis.first_call) add(*diagnosis.first_call, true);
  add(diagnosis.shown.test_case, false);
  if (diagnosis.original_symptom) add(*diagnosis.original_symptom, false);
  try {
    write_whole_file(path_, text_);
  } catch (const std::exception& error) {
    error_ = error.what();
  }
}

void FailureFile::add(Case test_case, bool is_earlier) {
  if (is_earlier) test_case.name = "earlier call";
  // The folder can then be moved.
  for (TensorSource& input : test_case.inputs) {
    auto* file = std::get_if<NpyTensor>(&input);
    if (std::error_code ignored;
        file != nullptr && equivalent(file->path, path_.parent_path() / file->path.filename(), ignored))
      file->path = file->path.filename();
  }
  text_ += format_case(test_case) + "\n";
}

}  // namespace lockstep::properties
