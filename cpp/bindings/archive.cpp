#include <pybind11/stl/filesystem.h>

#include "model.hpp"

namespace mlx::classic::bindings {

py::bytes serialize_archive(const Archive& archive) {
  // Filled in place, since an intermediate std::string would double the memory.
  py::bytes bytes(nullptr, archive.get_byte_count());
  char* cursor = PyBytes_AS_STRING(bytes.ptr());
  run_without_gil(/*n_jobs=*/py::none(), [&](const Execution& execution) {
    archive.serialize([&](std::string_view block) { cursor += block.copy(cursor, block.size()); },
                      execution);
  });
  return bytes;
}

Archive deserialize_archive(const py::bytes& bytes) {
  const std::string_view view(bytes);
  return run_without_gil(
      /*n_jobs=*/py::none(),
      [&](const Execution& execution) { return Archive::from_bytes(view, execution); });
}

void bind_archive(py::module_& module) {
  using Path = std::filesystem::path;
  py::class_<Archive>(module, "Archive")
      .def_static("read",
                  [](const Path& path) {
                    return run_without_gil(/*n_jobs=*/py::none(), [&](const Execution& execution) {
                      return Archive::read(path, execution);
                    });
                  })
      .def("write",
           [](const Archive& archive, const Path& path) {
             run_without_gil(/*n_jobs=*/py::none(),
                             [&](const Execution& execution) { archive.write(path, execution); });
           })
      .def_property_readonly("kind", &Archive::kind)
      .def_property_readonly("source_version", &Archive::get_source_version)
      .def("has_field", &Archive::contains)
      .def("set_text", &Archive::put<std::string>)
      .def("get_text", [](const Archive& archive, const std::string& name) {
        std::string text;
        archive.get(name, text);
        return text;
      });
  module.attr("FORMAT_VERSION") = Archive::kFormatVersion;
}

}  // namespace mlx::classic::bindings
