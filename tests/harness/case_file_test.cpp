#include "harness/model/case_file.h"

#include <gmock/gmock.h>

#include "harness/support/errors.h"
#include "tests/support/files.h"

namespace lockstep::harness {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string topk_line(const std::string& tensor, const std::string& rest = R"("attrs":{"k":1})") {
  return R"({"op":"topk",)" + rest + R"(,"inputs":[)" + tensor + "]}";
}

constexpr const char* kPair = R"({"dtype":"int8","shape":[2],"data":[1,2]})";

TEST(CaseFile, KeepsZerosSignsAndNanPayloads) {
  const Case parsed =
      parse_case(topk_line(R"({"dtype":"float32","shape":[5],"data":[-0,-0.0,"-nan","0x7f800001",0.1]})"));
  const Tensor tensor = load(parse_case(format_case(parsed)).inputs[0]);
  EXPECT_THAT(std::vector(tensor.data<std::uint32_t>(), tensor.data<std::uint32_t>() + 5),
              ElementsAre(0x80000000, 0x80000000, 0xffc00000, 0x7f800001, 0x3dcccccd));
}

TEST(CaseFile, BadLinesNameTheirCause) {
  const std::vector<std::pair<std::string, std::string>> lines{
      {R"({"op":"topk")", "broken JSON at column"},
      {R"({"op":"top_k","inputs":[]})", "unknown op \"top_k\""},
      {R"({"op":"topk","op":"topk"})", "appears twice"},
      {R"({"version":2,"novelty":1})", "version 2"},
      {std::string(100000, '['), "nested more than"},
      {topk_line(kPair, R"("attrs":{})"), "needs the attribute \"k\""},
      {topk_line(kPair, R"("attrs":{"k":1,"axis":0})"), "unknown attribute \"axis\""},
      {topk_line(kPair, R"("attrs":{"k":1.5})"), "k must be an integer, not 1.5"},
      {topk_line(kPair, R"("attrs":{"k":1},"output":[])"), "unknown key \"output\""},
      {topk_line(kPair, R"("attrs":{"k":1},"setup":{"row_padding":-1})"), "row_padding must be from 0"},
      {topk_line(""), "takes 1 input, not 0"},
      {topk_line(R"({"dtype":"float","shape":[],"data":[1]})"), "inputs[0]: unknown dtype \"float\""},
      {topk_line(R"({"dtype":"int8","shape":[3],"data":[1,2]})"), "data has 2 values, but int8[3] needs 3"},
      {topk_line(R"({"dtype":"int8","shape":[2],"data":[1,200]})"), "data[1]: 200 is not a value of int8"},
      {topk_line(R"({"dtype":"int8","shape":[1,1],"data":[[1]]})"), "flat"},
      {topk_line(R"({"dtype":"int8","shape":[-1],"data":[]})"), "negative size"},
      {topk_line(R"({"dtype":"int8","shape":[4294967296,4294967296],"recipe":{}})"), "memory cannot hold"},
      {topk_line(R"({"npy":"absent.npy"})"), "absent.npy: cannot read"}};
  for (const auto& line : lines) {
    EXPECT_THAT([&] { parse_case(line.first); }, ThrowsMessage<BadInput>(HasSubstr(line.second)));
  }
}

TEST(CaseFile, ReadsFilesAsEditorsSaveThem) {
  testing::ScratchFolder folder;
  const std::string line = topk_line(kPair);
  const auto cases =
      read_case_file(folder.write("a.jsonl", "\xef\xbb\xbf" + line + "\r\n \r\n" + line + "\r" + line));
  ASSERT_EQ(cases.size(), 3);
  EXPECT_EQ(cases[1].line, 3);
  EXPECT_EQ(cases[2].line, 4);

  const auto fails_with = [&](const std::string& contents, const std::string& message) {
    EXPECT_THAT([&] { read_case_file(folder.write("b.jsonl", contents)); },
                ThrowsMessage<BadInput>(HasSubstr(message)));
  };
  fails_with(std::string("\xff\xfe{\0", 4), "b.jsonl:1: this is UTF-16");
  fails_with(line + "\n{\n  \"op\": \"topk\"\n}\n", "b.jsonl:2: broken JSON Lines");
}

}  // namespace
}  // namespace lockstep::harness
