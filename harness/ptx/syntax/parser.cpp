#include <algorithm>
#include <bit>
#include <charconv>

#include "harness/ptx/errors.h"
#include "harness/ptx/syntax/operands.h"
#include "harness/ptx/syntax/source_map.h"

namespace lockstep::ptx {
namespace {

constexpr std::uint64_t kLargestVariable = std::uint64_t{1} << 32;

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(text), map_(text, syntax_.lines) {}

  Syntax run() && {
    read_header();
    while (!tokens_.peek().empty()) {
      if (skip_annotation()) continue;
      const bool is_extern = tokens_.accept(".extern");
      if (!tokens_.accept(".visible") && !tokens_.accept(".weak")) tokens_.accept(".common");
      if (tokens_.peek() == ".entry" || tokens_.peek() == ".func") {
        syntax_.functions.push_back(read_function());
      } else {
        read_declarations(syntax_.variables, is_extern);
      }
    }
    return std::move(syntax_);
  }

 private:
  void read_header() {
    tokens_.expect(".version");
    tokens_.next();
    tokens_.expect(".target");
    const std::string_view target = tokens_.peek();
    if (target.starts_with("sm_"))
      std::from_chars(target.data() + 3, target.data() + target.size(), syntax_.target);
    if (syntax_.target <= 0) tokens_.fail("a target such as sm_90");
    do {
      tokens_.next();
    } while (tokens_.accept(","));
    tokens_.expect(".address_size");
    tokens_.expect("64");
  }

  /// What means nothing to the interpreter.
  bool skip_annotation() {
    if (tokens_.accept(".file")) {
      tokens_.integer();
      do {
        tokens_.next();
      } while (tokens_.accept(","));
    } else if (tokens_.accept(".section")) {
      tokens_.skip_past("}");
    } else if (tokens_.accept(".pragma") || tokens_.accept(".alias") || tokens_.accept(".callprototype") ||
               tokens_.accept(".calltargets")) {
      tokens_.skip_past(";");
    } else {
      return false;
    }
    return true;
  }

  /// All that comes before a variable's name.
  Variable read_attributes() {
    Variable variable;
    const auto space = tokens_.at_directive() ? space_named(tokens_.peek().substr(1)) : std::nullopt;
    if (!space) tokens_.fail("a declaration");
    tokens_.next();
    variable.space = *space;
    bool is_pointer = false;
    while (tokens_.at_directive()) {
      const std::uint32_t line = tokens_.line();
      const std::string_view name = tokens_.next().substr(1);
      if (const auto type = type_named(name)) {
        variable.type = *type;
      } else if (name == "align") {
        const std::uint32_t alignment = tokens_.count(1 << 16);
        if (!std::has_single_bit(alignment))
          throw Malformed("PTX line {}: an alignment of {}", line, alignment);
        if (!is_pointer) variable.alignment = alignment;
      } else if (name == "attribute") {
        tokens_.skip_past(")");
      } else if (name == "ptr" || (is_pointer && space_named(name))) {
        is_pointer = true;
      } else {
        throw Unimplemented("PTX line {}: a variable of the kind .{}", line, name);
      }
    }
    if (variable.type.bits == 0) tokens_.fail("a type");
    variable.bytes = variable.type.bytes();
    variable.alignment = std::max(variable.alignment, variable.type.bytes());
    return variable;
  }

  Variable read_declarator(Variable variable) {
    variable.name = tokens_.word();
    if (tokens_.accept("<")) {
      variable.numbered = tokens_.count();
      tokens_.expect(">");
    }
    while (tokens_.accept("[")) {
      variable.bytes *= tokens_.peek() == "]" ? 0 : tokens_.count();
      if (variable.bytes > kLargestVariable) tokens_.fail("a smaller array");
      tokens_.expect("]");
    }
    if (tokens_.accept("=")) {
      variable.initial = read_initial_values(tokens_);
      variable.bytes = std::max(variable.bytes, variable.initial.size() * variable.type.bytes());
    }
    return variable;
  }

  void read_declarations(std::vector<Variable>& variables, bool is_extern) {
    Variable common = read_attributes();
    common.is_extern = is_extern;
    do {
      variables.push_back(read_declarator(common));
    } while (tokens_.accept(","));
    tokens_.expect(";");
  }

  std::vector<Variable> read_parameters() {
    std::vector<Variable> parameters;
    if (!tokens_.accept("(") || tokens_.accept(")")) return parameters;
    do {
      parameters.push_back(read_declarator(read_attributes()));
    } while (tokens_.accept(","));
    tokens_.expect(")");
    return parameters;
  }

  Extent read_extent() {
    Extent extent{1, 1, 1};
    for (std::uint32_t& each : extent) {
      each = tokens_.count(1024);
      if (!tokens_.accept(",")) break;
    }
    return extent;
  }

  Function read_function() {
    Function function;
    function.is_kernel = tokens_.next() == ".entry";
    if (tokens_.accept(".attribute")) tokens_.skip_past(")");
    function.results = read_parameters();
    function.name = tokens_.word();
    function.parameters = read_parameters();
    while (tokens_.at_directive()) {
      if (skip_annotation()) continue;
      const std::string_view directive = tokens_.next();
      if (directive == ".maxntid") function.max_threads = read_extent();
      if (directive == ".reqntid") function.required_threads = read_extent();
      if (directive == ".reqnctapercluster") function.required_cluster = read_extent();
      if (tokens_.at_number()) tokens_.next();  // The rest are hints to the register allocator.
    }
    if (!tokens_.accept(";")) read_body(function);
    return function;
  }

  void read_body(Function& function) {
    map_.start_function();
    function.site = map_.site(tokens_.line());
    if (tokens_.peek() != "{") tokens_.expect("{");
    bool is_located = false;
    int depth = 0;
    do {
      if (skip_annotation()) continue;
      if (tokens_.accept("{")) {
        ++depth;
        function.body.push_back({Statement::Open});
      } else if (tokens_.accept("}")) {
        --depth;
        function.body.push_back({Statement::Close});
      } else if (tokens_.accept(".loc")) {
        map_.read_location(tokens_);
        if (!std::exchange(is_located, true)) function.site = map_.site(tokens_.line());
      } else if (tokens_.accept(".branchtargets")) {
        function.body.push_back({.site = map_.site(tokens_.line()), .name = ".branchtargets"});
        read_operands(function.body.back());
      } else if (tokens_.at_directive()) {
        auto index = static_cast<std::uint32_t>(function.variables.size());
        read_declarations(function.variables, tokens_.accept(".extern"));
        for (; index < function.variables.size(); ++index)
          function.body.push_back({.kind = Statement::Declaration, .variable = index});
      } else {
        function.body.push_back(read_statement());
      }
    } while (depth > 0);
  }

  Statement read_statement() {
    Statement statement;
    const std::uint32_t line = tokens_.line();
    if (tokens_.accept("@")) {
      statement.guard_negated = tokens_.accept("!");
      statement.guard = tokens_.word();
    }
    statement.name = tokens_.word();
    if (tokens_.accept(":")) return {.kind = Statement::Label, .name = statement.name};
    statement.site = map_.site(line);
    statement.is_contended = map_.is_contended();
    read_operands(statement);
    return statement;
  }

  void read_operands(Statement& statement) {
    if (tokens_.accept(";")) return;
    statement.operands.reserve(3);
    do {
      statement.operands.push_back(read_operand(tokens_));
    } while (tokens_.accept(","));
    tokens_.expect(";");
  }

  Syntax syntax_;
  Tokens tokens_;
  SourceMap map_;
};

}  // namespace

Syntax parse(std::string_view text) {
  return Parser(text).run();
}

}  // namespace lockstep::ptx
