// Operations that are declared in Python, and what Python needs to know of any operation.
#pragma once

#include <string>

#include "python/native/arrays.h"

namespace lockstep::python {

/// `code` is a lockstep._reference.Code. It is kept as long as the process lasts. Throws BadInput.
void declare(const std::string& description, nb::handle code);

/// The arguments of a lockstep._schema.Schema.
nb::dict schema_of(const std::string& op);

/// A case's attributes, and the dtype, shape, strides and buffer of each input.
nb::tuple load_case(const std::string& line, const std::string& folder);

}  // namespace lockstep::python
